"""The sweep, its scores, and the rules that pick k."""
