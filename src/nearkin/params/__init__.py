"""Validated settings, which every door builds alike."""
