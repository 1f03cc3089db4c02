"""Compression against a base: an earlier version of the same file, model or array."""
