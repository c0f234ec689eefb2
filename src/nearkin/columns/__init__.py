"""What kind each column is, and the features that it gives."""
