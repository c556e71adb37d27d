"""Rewrites a shader so that it needs fewer narrow features. docs/lowering.md has the method."""
