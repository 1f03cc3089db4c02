"""Restore FILE from each FILE.huff, and keep the archive. With no FILE, or with -, filter stdin to stdout."""

from __future__ import annotations

import argparse

from huffpack.cli.archives import compress
from huffpack.cli.archives.compress import run

__all__ = ["add_arguments", "run"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    compress.add_arguments(parser)
    parser.set_defaults(decompress=True)
