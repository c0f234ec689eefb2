"""Validated settings, which every interface builds alike."""
