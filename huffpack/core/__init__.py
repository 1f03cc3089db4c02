"""The compiled core. Its loops run without the GIL."""
