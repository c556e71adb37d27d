"""Tables that tools/generate.py writes."""
