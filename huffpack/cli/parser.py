"""The parser of any command line, which also writes the help and the usage errors."""

from __future__ import annotations

import argparse
import re

from huffpack.cli.messages import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, NoReturn

LITERAL = "\0"
"""Marks a word that is no option while it is parsed. No real argument can hold this character."""


class _Level(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        namespace.level = int(str(option_string)[1])


class Parser(argparse.ArgumentParser):
    """Raises usage errors, so that one place reports them, and so that a line can be parsed on trial."""

    def __init__(self, prog: str, description: str | None, epilog: str | None) -> None:
        super().__init__(
            prog=prog,
            description=description,
            epilog=epilog,
            # Given a width, argparse does not import shutil and three compressors to look for one.
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
            allow_abbrev=False,
        )
        self.register("action", "level", _Level)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message.replace(LITERAL, ""))

    def parse(self, words: Sequence[str]) -> argparse.Namespace:
        if self.get_default("level") is not None:
            refuse_long_levels(words[: words.index("--")] if "--" in words else words)
        # Options may stand between files. Before Python 3.12.7, parsing them so loses the meaning of "--".
        if "--" not in words:
            return self.parse_intermixed_args(words)
        start = words.index("--") + 1
        args = self.parse_intermixed_args([*words[:start], *(LITERAL + word for word in words[start:])])
        return argparse.Namespace(**{name: unmarked(value) for name, value in vars(args).items()})


def unmarked(value: object) -> object:
    if isinstance(value, list):
        return [unmarked(item) for item in value]
    return value.removeprefix(LITERAL) if isinstance(value, str) else value


def refuse_long_levels(options: Iterable[str]) -> None:
    """argparse would read zstd's -19 as -1 -9, and -10 as no level at all. What follows -T, -o or -s is a value."""
    for word in options:
        if found := re.match(r"-[^-Tos]*?(\d\d+)", word):
            raise UsageError(f"{word}: there is no level {found[1]}; the levels are -0 to -9")
