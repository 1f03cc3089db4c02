"""Prefix codes over any symbols, and the bit streams that mix them with raw fields."""

from huffpack.codes.bitstream import BitReader, BitWriter
from huffpack.codes.code import Code, Merge
from huffpack.codes.symbols import ESCAPE
from huffpack.codestats import CodeStats

__all__ = ["ESCAPE", "BitReader", "BitWriter", "Code", "CodeStats", "Merge"]
