"""Entropy of symbols given those before them."""
