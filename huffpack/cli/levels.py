"""The options -0 to -9, --fast and --best, as gzip has them."""

from __future__ import annotations

import argparse
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

LEVELS = range(10)


class _Level(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        namespace.level = int(str(option_string)[1])


def add_level_options(parser: argparse.ArgumentParser, summary: str) -> None:
    add = parser.add_argument
    add(*(f"-{level}" for level in LEVELS), action=_Level, nargs=0, dest="level", default=0, help=summary)
    add("--fast", action="store_const", dest="level", const=LEVELS[1], default=0, help="the same as -1")
    add("--best", action="store_const", dest="level", const=LEVELS[-1], default=0, help="the same as -9")


def refuse_long_levels(options: Iterable[str]) -> None:
    """argparse would read zstd's -19 as -1 -9, and -10 as no level at all. What follows -T, -o or -s is a value."""
    for word in options:
        if found := re.match(r"-[^-Tos]*?(\d\d+)", word):
            raise argparse.ArgumentError(None, f"{word}: there is no level {found[1]}; the levels are -0 to -9")
