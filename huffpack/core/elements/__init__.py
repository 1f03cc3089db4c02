"""Block type 3: the elements of an array."""
