"""Measures of information, their estimates from data, and n-gram language models."""
