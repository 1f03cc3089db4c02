"""Starts the `huffpack` command, also as `python -m huffpack`, in a process that it has to itself."""

import gc
import sys

IMPORTED_OBJECTS = 50_000
"""More objects than a command's imports make. They hold no garbage, so no search for it starts sooner."""


def main() -> int:
    gc.set_threshold(IMPORTED_OBJECTS)
    import argparse

    from huffpack import cli

    # Python ships no translations of argparse's messages, yet imports locale and searches the disk for each of them.
    vars(argparse)["_"] = lambda message: message
    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
