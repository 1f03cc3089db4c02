"""Compression of buffers and streams, on one thread or several."""
