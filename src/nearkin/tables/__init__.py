"""Read a user's file, decide what each column is, write results."""
