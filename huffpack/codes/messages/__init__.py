"""`MessageCodec`: a Huffman code over tokens that are learned from sample messages."""
