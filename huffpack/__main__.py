"""Starts the `huffpack` command, also as `python -m huffpack`, in a process that it has to itself."""

import atexit
import gc
import os
import sys

IMPORTED_OBJECTS = 50_000
"""More objects than a command's imports make. They hold no garbage, so no search for it starts sooner."""


def main() -> int:
    gc.set_threshold(IMPORTED_OBJECTS)
    statuses: list[int] = []
    if getattr(sys.modules["__main__"], "main", None) is main:  # a program such as cProfile has its own ending
        atexit.register(exit_at_once, statuses)  # first, so that it runs after the handlers of all that is imported
    import argparse

    from huffpack import cli

    # Python ships no translations of argparse's messages, yet imports locale and searches the disk for each of them.
    vars(argparse)["_"] = lambda message: message
    statuses.append(cli.main())
    return statuses[0]


def exit_at_once(statuses: list[int]) -> None:
    """A command that has returned has closed or flushed all its output. To free its objects would only take time."""
    if statuses:
        os._exit(statuses[0])


if __name__ == "__main__":
    sys.exit(main())
