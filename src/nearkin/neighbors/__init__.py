"""Distances, exact search, votes and imputation. All compiled code lives here."""
