"""Starts the `huffpack` command, also as `python -m huffpack`, in a process that it has to itself."""

import gc
import sys

IMPORTED_OBJECTS = 50_000
"""More objects than a command's imports make. They hold no garbage, so no search for it starts sooner."""


def main() -> int:
    gc.set_threshold(IMPORTED_OBJECTS)
    from huffpack import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
