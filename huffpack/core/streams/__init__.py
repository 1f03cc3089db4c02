"""Streams: runs of bytes under Huffman codes. They are block type 1, and the parts of all the others."""
