"""The table that -l prints."""

from __future__ import annotations

from huffpack.cli.messages import shown

ROW = "{:>6} {:>17} {:>17} {:>9}  {}"


def percent(compressed: int, original: int) -> str:
    return f"{100 * compressed / original:.1f} %" if original else "-"


class Listing:
    """Prints each row as it comes, and a total under two or more."""

    def __init__(self) -> None:
        self._rows: list[tuple[int, int, int]] = []
        self.has_failed = False

    def add(self, name: str, frames: int, compressed: int, original: int, needed_base: str | None = None) -> None:
        if needed_base:
            name += f"  (needs its base, {needed_base})"
        if not self._rows:
            self._print("frames", "compressed", "original", "ratio", "name")
        self._rows.append((frames, compressed, original))
        self._print(f"{frames:,}", f"{compressed:,}", f"{original:,}", percent(compressed, original), shown(name))

    def _print(self, *cells: str) -> None:
        try:
            print(ROW.format(*cells), flush=True)
        except OSError as error:
            error.filename, self.has_failed = "stdout", True
            raise

    def finish(self) -> None:
        if len(self._rows) > 1:
            frames, compressed, original = map(sum, zip(*self._rows, strict=True))
            self.add(f"({len(self._rows):,} files)", frames, compressed, original)
