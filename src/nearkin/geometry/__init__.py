"""What a variant fits on training rows: a map of each column, its factor, and a trend."""
