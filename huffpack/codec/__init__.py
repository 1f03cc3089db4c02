"""Compression of buffers, streams, files and arrays."""
