"""What is fitted on training rows: the scale, a learned distance, and a trend."""
