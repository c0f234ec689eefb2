"""Exact, fast k-nearest neighbors for tables."""

__version__ = "0.1.0"
