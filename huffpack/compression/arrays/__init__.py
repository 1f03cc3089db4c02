"""Compression of numpy arrays."""
