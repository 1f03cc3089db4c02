"""Finds the numbers in plain bytes, by samples of their content."""
