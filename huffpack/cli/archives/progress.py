"""A progress bar that costs nothing until a job turns out to be long."""

from __future__ import annotations

import sys
import time

from huffpack.cli.messages import shown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn, Self

    from tqdm import tqdm

DELAY = 0.5
"""Seconds of work before the bar appears."""


class Progress:
    """Counts the work done. The bar appears only if stderr is a terminal, and is wiped at the end of a `with` block.

    Any thread may call `advance`, but only one at a time.
    """

    def __init__(self, label: str, total: int | None = None, *, quiet: bool = False, unit: str = "B") -> None:
        self.done = 0
        self._label, self._total, self._unit = label, total, unit
        self._due = None if quiet else time.monotonic() + DELAY
        self._bar: tqdm[NoReturn] | None = None

    def advance(self, amount: int) -> None:
        self.done += amount
        if self._bar is not None:
            self._bar.update(amount)
        elif self._due is not None and time.monotonic() >= self._due:
            self._due = None
            if sys.stderr and sys.stderr.isatty():
                self._show()

    def _show(self) -> None:
        import threading

        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # its own lock is a system semaphore, which a signal would leave behind
        self._bar = tqdm(
            desc=shown(self._label), total=self._total, initial=self.done, unit=self._unit, unit_scale=True, leave=False
        )

    def clear(self) -> None:
        """Make way for a message. The bar comes back with further progress."""
        if self._bar is not None:
            self._bar.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
