"""Reads SPIR-V: its words, its declarations, and what follows from them."""
