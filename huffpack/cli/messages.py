"""What the command line says on stderr: one line at a time, in which users' text stays text."""

from __future__ import annotations

import re
import sys

from huffpack.errors import BASE_ADVICE

FAILURES = (OSError, ValueError, EOFError, MemoryError, ImportError)
"""The errors that users can bring about. Any other is a bug, and keeps its traceback."""


def shown(text: str) -> str:
    """`display.plain`, which is imported only for the rare text that needs it."""
    if text.isprintable():
        return text
    from huffpack.report.render.display import plain

    return plain(text)


def in_flags(message: str) -> str:
    """The library's messages name its keyword arguments, in backticks. The command's user needs the options."""
    message = re.sub(r'`(decimal|encoding)="([\w-]+)"`', r"--\1 \2", message)
    message = message.replace(BASE_ADVICE, "name it with --base")
    return re.sub(r"`(column|delimiter|header|radix)`", r"--\1", message).replace("`counts(text)`", "--text-file")


def describe(error: BaseException, subject: str | None = None) -> str:
    """'file: what went wrong'. `subject` is the file to name if the error names none."""
    reason = "out of memory" if isinstance(error, MemoryError) else in_flags(str(error))
    if isinstance(error, OSError) and error.strerror:
        subject, reason = error.filename or subject, error.strerror
    if isinstance(error, FileExistsError):  # its own advice is for callers in Python
        reason = "already exists; use -f to overwrite it"
    return f"{subject}: {reason}" if subject else reason


def is_broken_pipe(error: BaseException) -> bool:
    """Whether the reader of the output has left, which ends the program without a word."""
    if sys.platform == "win32" and isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
        from huffpack.cli.windows import is_closed_pipe

        return is_closed_pipe(error)
    return isinstance(error, BrokenPipeError)


def complain(message: str) -> None:
    """Print 'huffpack: message' on stderr."""
    if sys.stderr:  # print() would otherwise fall back on stdout, where the data goes
        print(f"huffpack: {shown(message)}", file=sys.stderr)
