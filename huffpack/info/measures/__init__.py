"""Entropy and its relatives, of distributions and from samples."""
