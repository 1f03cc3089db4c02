"""Blocks, frames and their index: how they are written, read, found and recovered."""
