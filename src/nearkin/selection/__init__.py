"""Splits, the sweep, scores, and the rules that pick k."""
