"""The `huffpack` command: picks a command, parses its arguments, and turns every failure into one line.

A command is a module with `add_arguments(parser)` and `run(args) -> exit status`; its docstring is its
description. Only the chosen one is imported, since start-up is most of the time that a small file takes.
"""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys

from huffpack import __version__
from huffpack.cli.levels import refuse_long_levels
from huffpack.cli.messages import FAILURES, complain, describe, is_broken_pipe
from huffpack.fileio.output import remove_unfinished
from huffpack.loading import load_module

if sys.platform == "win32":
    from huffpack.cli import windows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
    from typing import NoReturn

COMMANDS = {
    "compress": ("archives", "write FILE.huff and keep FILE (the default)"),
    "decompress": ("archives", "restore FILE from FILE.huff"),
    "analyze": ("reports", "code length against entropy"),
    "code": ("reports", "the code table, the tree and its merges"),
    "profile": ("reports", "entropy along a file"),
    "perplexity": ("reports", "n-gram perplexity on held-out text"),
}
"""The package that has each command's module, and its line in the help."""

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
WAKE_SECONDS = 0.25
STATUS_CONTROL_C_EXIT = 0xC000013A - (1 << 32)

LITERAL = "\0"
"""Marks a word that is no option while it is parsed. No real argument can hold this character."""


class Parser(argparse.ArgumentParser):
    """Raises usage errors, so that one place reports them, and so that a line can be parsed on trial."""

    def error(self, message: str) -> NoReturn:
        raise argparse.ArgumentError(None, message.replace(LITERAL, ""))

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


def load(command: str | None) -> tuple[ModuleType, Parser]:
    """A command's module and parser. None is the program with no command: `compress`, whose help lists the others."""
    chosen = command or "compress"
    module = load_module(f"huffpack.cli.{COMMANDS[chosen][0]}.{chosen}")
    listing = "".join(f"  {name:<12}{summary}\n" for name, (_, summary) in COMMANDS.items())
    parser = Parser(
        prog=f"huffpack {command}" if command else "huffpack",
        description=module.__doc__,
        epilog=None if command else f"commands, each with its own --help:\n{listing}",
        # Given a width, argparse does not import shutil and three compressors to look for one.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
        allow_abbrev=False,
    )
    module.add_arguments(parser)
    parser.add_argument("-V", "--version", action="version", version=f"huffpack {__version__}")
    return module, parser


def could_be_files(words: Sequence[str]) -> bool:
    """Whether a line that starts with a command's name also makes sense with a file of that name."""
    if "--" in words or not os.path.exists(words[0]):
        return False
    try:
        args = load(None)[1].parse(words) if {"-h", "--help"}.isdisjoint(words) else None
    except argparse.ArgumentError:
        return False
    return args is not None and all(map(os.path.exists, args.files)) and (args.recursive or os.path.isfile(words[0]))


def dispatch(words: Sequence[str]) -> int:
    command = words[0] if words and words[0] in COMMANDS else None
    try:
        if command and could_be_files(words):
            raise argparse.ArgumentError(
                None,
                f"'{command}' is both a command and a file here: write ./{command} for the file, "
                "or put -- after the options for the command",
            )
        module, parser = load(command)
        args = parser.parse(words[1:] if command else words)
        if sys.platform == "win32":
            for name in ("files", "test"):
                if isinstance(paths := getattr(args, name, None), list):
                    setattr(args, name, windows.expand_wildcards(paths))
        return int(module.run(args))
    except argparse.ArgumentError as error:
        complain(f"{error} (see 'huffpack {command + ' ' if command else ''}--help')")
        return 2


def die_of(number: int) -> NoReturn:
    """End as the signal would have: by that a shell knows to leave its loop, and tar that all is well."""
    if os.name == "posix":
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    elif number != signal.SIGTERM:
        os._exit(STATUS_CONTROL_C_EXIT)
    os._exit(1)


def stop(number: int, _frame: object) -> NoReturn:
    """Cleans up here and now. An exception could strike inside other clean-up, or wait for a thread that is blocked."""
    for other in STOP_SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    leave(number)


def leave(number: int) -> NoReturn:
    remove_unfinished()
    try:
        fresh_line = "\n" if os.isatty(2) else ""
        os.write(2, f"{fresh_line}huffpack: stopped by {signal.Signals(number).name}\n".encode())
    finally:
        die_of(number)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, on the main thread. Returns 0 for success, 1 for a failure and 2 for a usage error."""
    # A signal that is ignored, as under nohup, stays ignored.
    previous = {n: signal.signal(n, stop) for n in STOP_SIGNALS if signal.getsignal(n) != signal.SIG_IGN}
    if wakes := argv is None and hasattr(signal, "setitimer"):
        # Python misses a signal that comes just before it blocks, on an idle pipe say. Any later one makes it look.
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, WAKE_SECONDS, WAKE_SECONDS)
    if sys.platform == "win32" and argv is None:
        windows.watch_signals(WAKE_SECONDS, leave)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no failure
    try:
        status = dispatch(sys.argv[1:] if argv is None else argv)
        if sys.stdout:
            sys.stdout.flush()
    except FAILURES as error:
        if is_broken_pipe(error):
            die_of(getattr(signal, "SIGPIPE", signal.SIGTERM))
        complain(describe(error))
        drop_unwritable_output()
        status = 1
    finally:
        if wakes:
            signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in previous.items():
            signal.signal(number, handler)
    return status


def drop_unwritable_output() -> None:
    """Python flushes stdout once more as it exits, and would report a full disk a second time."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
