"""Shaders against targets: verdicts, advice, counts and variants."""
