"""Counts observations."""
