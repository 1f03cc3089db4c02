"""The compiled codec. Its loops run without the GIL."""
