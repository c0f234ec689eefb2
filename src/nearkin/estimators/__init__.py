"""Thin scikit-learn adapters on the core that the pipeline uses."""
