"""Features, requirements and verdicts, and what is known about a GPU."""
