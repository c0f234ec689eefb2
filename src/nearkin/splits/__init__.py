"""Which rows are related, and how the splits are drawn."""
