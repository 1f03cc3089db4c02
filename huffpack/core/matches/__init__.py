"""Block type 7: literals, and matches that repeat earlier bytes of the block."""
