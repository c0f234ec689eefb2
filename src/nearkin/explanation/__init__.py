"""What a model says of its answers: the reasons, the evidence, and the words for both."""
