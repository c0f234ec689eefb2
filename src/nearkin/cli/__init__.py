"""The command: arguments, printing and exit codes."""
