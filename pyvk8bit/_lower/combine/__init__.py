"""The optional passes. Each replaces some of the pieces that `storage` made by fewer accesses."""
