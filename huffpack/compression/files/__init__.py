"""Compressed files: as file objects, and from one path to another."""
