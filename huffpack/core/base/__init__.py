"""What every block type builds on: bits, kernels, memory, statuses and the Huffman tree."""
