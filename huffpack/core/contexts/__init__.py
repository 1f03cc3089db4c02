"""Block type 2: bytes whose code depends on the one or two bytes before them."""
