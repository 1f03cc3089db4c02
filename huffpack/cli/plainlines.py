"""Reads the everyday lines of `compress` and `decompress` without argparse, which costs a fifth of a short run."""

from __future__ import annotations

from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class PlainParser:
    """Takes the declarations of an ArgumentParser, and reads lines of files, switches and options with one value.

    It leaves every other line to argparse, and so has no help and no errors of its own.
    """

    def __init__(self) -> None:
        self._defaults: dict[str, object] = {}
        self._switches: dict[str, tuple[str, object]] = {}  # what each sets, and to what
        self._options: dict[str, dict[str, Any]] = {}

    def add_argument(self, *flags: str, action: str = "store", **more: Any) -> None:
        dest = more.get("dest", flags[-1].lstrip("-").replace("-", "_"))
        self._defaults.setdefault(dest, more.get("default", {"store_true": False, "store_false": True}.get(action)))
        for flag in flags:
            if action in ("store_true", "store_false", "store_const"):
                self._switches[flag] = dest, more.get("const", action == "store_true")
            elif action == "level":
                self._switches[flag] = dest, int(flag[1])
            elif action == "store" and "nargs" not in more:
                self._options[flag] = more | {"dest": dest}

    def set_defaults(self, **defaults: object) -> None:
        self._defaults |= defaults

    def parse(self, words: Sequence[str]) -> SimpleNamespace | None:
        """What argparse would return, or None if the line needs argparse."""
        files: list[str] = []
        values, rest = self._defaults | {"files": files}, iter(words)
        for word in rest:
            flags = [word] if word.startswith("--") else [f"-{letter}" for letter in word[1:]]  # -dc is -d -c
            if word == "-" or not word.startswith("-"):
                files.append(word)
            elif word in self._options or word[:2] in self._options:  # -T 2 or -T2
                flag, text = (word, next(rest, "-")) if word in self._options else (word[:2], word[2:])
                if (value := self._convert(flag, text)) is None:
                    return None
                values[self._options[flag]["dest"]] = value
            elif all(flag in self._switches for flag in flags) and sum(map(str.isdigit, word)) <= 1:  # -19 is no level
                values.update(self._switches[flag] for flag in flags)
            else:
                return None
        return SimpleNamespace(**values)

    def _convert(self, flag: str, text: str) -> object:
        """The option's value, or None if it is wrong or could be read in another way."""
        option = self._options[flag]
        try:
            value = option.get("type", str)(text)
        except Exception:  # argparse will meet it again, and word the error
            return None
        return value if value in option.get("choices", [value]) and not text.startswith(("-", "=")) else None
