"""`python -m huffpack` is the `huffpack` command."""

import sys

from huffpack.cli import main

if __name__ == "__main__":
    sys.exit(main())
