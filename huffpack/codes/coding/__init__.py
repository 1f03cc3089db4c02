"""Turns Python's symbols into bits, and back."""
