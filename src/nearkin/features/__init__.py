"""Turn columns into the numbers that distances are measured on."""
