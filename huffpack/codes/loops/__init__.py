"""The loops that write and read codewords one after the other. They run without the GIL."""
