"""A package of its own, so that no installed one named `tests` can stand in for it."""
