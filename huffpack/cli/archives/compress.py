"""Compress each FILE to FILE.huff, and keep FILE. With no FILE, or with -, filter stdin to stdout."""

from __future__ import annotations

import argparse

from huffpack.cli.archives.batch import Batch
from huffpack.cli.levels import add_level_options

MAX_THREADS = 256


def threads(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a number of threads, or 0 for all cores, not {text!r}")
    return min(int(text), MAX_THREADS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION]... [FILE]..."
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="the files to read; - is stdin")
    add("-d", "--decompress", action="store_true", help="restore FILE from FILE.huff")
    add("-z", "--compress", action="store_false", dest="decompress", default=False, help="compress (the default)")
    add("-t", "--test", action="store_true", help="decode and check each archive, and write nothing")
    add("-l", "--list", action="store_true", help="show the sizes of each archive")
    add("--recover", action="store_true", help="restore every block of a damaged archive that passes its check")
    add("-c", "--stdout", action="store_true", help="write to stdout")
    add("-o", "--output", metavar="PATH", help="write the result of a single input to PATH")
    add("--output-dir", metavar="DIR", help="write the results to DIR; under -r, mirror the folders there")
    add("-f", "--force", action="store_true", help="overwrite files, and allow compressed data on a terminal")
    add("-k", "--keep", action="store_false", dest="remove", default=False, help="keep each input (the default)")
    add("--rm", action="store_true", dest="remove", help="remove each input once its result is checked and on disk")
    add("-r", "--recursive", action="store_true", help="take the files in folders, at any depth")
    add("-L", "--follow-links", action="store_true", help="under -r, follow links to files and folders")
    add("--files-from", metavar="FILE", help="also take the paths in FILE, one a line; - is stdin")
    add("-n", "--no-name", action="store_true", help="accepted as by gzip; a file's name and time are never stored")
    add("-T", "--threads", type=threads, metavar="N", help="use up to N threads (default 0: the usable cores)")
    add_level_options(parser, "the level: 0 (the default) is the fastest; 1 to 9 also find repeats")
    add("--order", type=int, choices=(0, 1, 2), default=0, help="bytes of context: more is often smaller, and slower")
    add("--base", metavar="PATH", help="store only what differs from this file or folder; restoring needs it too")
    add("-q", "--quiet", action="store_true", help="show no progress and no notes, only errors")
    add("-v", "--verbose", action="store_true", help="show the sizes of each file when it is done")


def run(args: argparse.Namespace) -> int:
    return Batch(args).run()
