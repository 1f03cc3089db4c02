"""Reads the tensors of compressed models."""
