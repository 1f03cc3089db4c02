"""What the commands that report have in common: their options, their inputs, and text, JSON, pictures and pages."""

import argparse
import contextlib
import errno
import gc
import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from huffpack.cli.archives.inputs import STANDARD, name_of
from huffpack.cli.archives.progress import Progress
from huffpack.fileio.output import OutputFile, check_output
from huffpack.fileio.transport import source_of
from huffpack.report.inputs.sources import NamedSource
from huffpack.report.render import figures
from huffpack.report.render.jsontext import json_line
from huffpack.report.render.renderable import Renderable

STDIN = STANDARD
_SAVED = ("plot", "html", "csv", "dot")  # the options that name a file to write

# Loading numpy, which comes after this module if at all, takes most of their time on all but huge files. No report uses
# BLAS, whose idle threads would spin on the cores that count. And the collector would search numpy's objects many times
# over during the import, to free nothing.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(100_000)

_ASCII_ART = str.maketrans("─│├└┐−▁▂▃▄▅▆▇█", "-|+`.-_.:-=+*#") | {ord("…"): "..."}


def natural(text: str) -> int:
    """An argparse type: 0, 1, 2 ..."""
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def positive(text: str) -> int:
    """An argparse type: 1, 2, 3 ..."""
    if not natural(text):
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def _picture_path(path: str) -> str:
    if _picture_format(path) not in figures.FORMATS:
        raise argparse.ArgumentTypeError(f"{path!r} must end in .pdf, .png or .svg")
    return path


def _picture_format(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()


def add_encoding_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", metavar="NAME", help="of text files, such as cp1252 or utf-16 (default: UTF-8)")


def add_output_options(parser: argparse.ArgumentParser, *, pictures: Sequence[str] = ()) -> None:
    """--json, --plot, --html, --csv and -f. With the names of `pictures`, also --picture, and with a tree --dot."""
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print JSON, one object a line; infinity is null")
    group.add_argument("--plot", metavar="FILE", type=_picture_path, help="save the pictures as .pdf, .png or .svg")
    if pictures:
        choice = f"plot only this one; may be repeated: {', '.join(pictures)}"
        group.add_argument("--picture", action="append", choices=pictures, metavar="NAME", help=choice)
    group.add_argument("--html", metavar="FILE", help="save a self-contained page with tables and pictures")
    group.add_argument("--csv", metavar="FILE", help="save the main table, with all its rows, for a spreadsheet")
    if "tree" in pictures:
        group.add_argument("--dot", metavar="FILE", help="save the tree for Graphviz")
    group.add_argument("-f", "--force", action="store_true", help="overwrite a saved file that exists")
    parser.set_defaults(picture=None, dot=None)


def check_outputs(args: argparse.Namespace, inputs: Iterable[str], more: Sequence[str] = ()) -> None:
    """Fails before the work if an output could not be saved, or would replace another or one of the `inputs`.

    The outputs are the files of `add_output_options`, and of the options named in `more`.
    """
    outputs = {option: path for option in (*_SAVED, *more) if (path := getattr(args, option)) is not None}
    if args.picture and not args.plot:
        raise argparse.ArgumentError(None, "--picture needs --plot")
    claimed: dict[str, str] = {}
    for option, path in outputs.items():
        if path == STANDARD:
            raise argparse.ArgumentError(None, f"--{option} needs the name of a file; for one called -, write ./-")
        if (earlier := claimed.setdefault(os.path.realpath(path), option)) != option:
            raise argparse.ArgumentError(None, f"--{earlier} and --{option} name the same file")
    if args.plot:
        figures.require_matplotlib()
    found = []
    for path in inputs if outputs else ():
        with contextlib.suppress(OSError):  # it will be reported when it is read
            found.append(os.stat(0 if path == STANDARD else path))
    for path in outputs.values():
        check_output(path, force=args.force, inputs=found)
        if not path or not os.path.isdir(os.path.dirname(path) or os.curdir):
            raise FileNotFoundError(errno.ENOENT, "no such folder", os.path.dirname(path))


def saves_files(args: argparse.Namespace) -> bool:
    return any(getattr(args, option) for option in _SAVED)


def write_outputs(args: argparse.Namespace, result: Renderable) -> None:
    """Saves the files that the options ask for, once all are made. `check_outputs` must have passed."""
    contents = {}
    if args.plot:
        picture = io.BytesIO()
        figures.save(figures.choose(result.pictures(), args.picture or ()), picture, _picture_format(args.plot))
        contents[args.plot] = picture.getvalue()
    if args.html:
        contents[args.html] = result.to_html().encode()
    if args.csv:
        table = result.to_csv()
        contents[args.csv] = table.encode("ascii" if table.isascii() else "utf-8-sig")  # Excel needs the mark
    if args.dot:
        contents[args.dot] = result.to_dot().encode()
    for path, content in contents.items():
        with OutputFile(path, force=args.force) as output:
            output.file.write(content)


def emit(text: str) -> None:
    """Prints `text`. An output that lacks some of its characters gets drawings in ASCII, and escapes for the rest."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(_ASCII_ART).encode(encoding, "backslashreplace").decode(encoding)
    print(text, flush=True)


def emit_json(value: Any) -> None:
    emit(json_line(value))


def default_inputs(paths: Sequence[str], advice: str = "name a file, or pipe data in") -> list[str]:
    """The paths, or standard input if there are none and something is piped in."""
    if not paths and sys.stdin and sys.stdin.isatty():
        raise argparse.ArgumentError(None, advice)
    return list(paths) or [STANDARD]


@contextlib.contextmanager
def open_input(path: str) -> Iterator[Any]:
    """A file, or standard input for "-", as a binary file with a name and a progress bar."""
    if path == STANDARD and not sys.stdin:
        raise OSError(errno.EBADF, "standard input is closed")
    with contextlib.nullcontext(sys.stdin.buffer) if path == STANDARD else open(path, "rb") as file:
        size = None if path == STANDARD else os.fstat(file.fileno()).st_size
        with Progress(name_of(path), size or None) as progress:
            source = source_of(file)

            def read_into(buffer: memoryview) -> int:
                progress.advance(count := source(buffer))
                return count

            yield NamedSource(read_into, name_of(path))
