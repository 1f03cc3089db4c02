"""Prefix codes over any symbols, and the bit streams that mix them with raw fields."""
