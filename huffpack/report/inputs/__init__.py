"""Reads the tables that people type and save."""
