"""What follows from the winner's validation predictions: checks, curves, hard rows."""
