"""Bytes to cells and back, with no statistics."""
