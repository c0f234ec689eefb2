"""The final model: fit, save, load, predict, explain."""
