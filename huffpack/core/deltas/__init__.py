"""Blocks that store elements as their differences from those of a base (docs/format-bases.md)."""
