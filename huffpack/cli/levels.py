"""The options -0 to -9, --fast and --best, as gzip has them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse

LEVELS = range(10)


def add_level_options(parser: argparse.ArgumentParser, summary: str) -> None:
    add = parser.add_argument
    add(*(f"-{level}" for level in LEVELS), action="level", nargs=0, dest="level", default=0, help=summary)
    add("--fast", action="store_const", dest="level", const=LEVELS[1], default=0, help="the same as -1")
    add("--best", action="store_const", dest="level", const=LEVELS[-1], default=0, help="the same as -9")
