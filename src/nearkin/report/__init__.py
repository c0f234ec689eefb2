"""Checks on the data, figures, and the HTML page."""
