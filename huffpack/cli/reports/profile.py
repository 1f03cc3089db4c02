"""Show the entropy along files, and which parts are constant, text-like, structured or random-like.

Entropy is corrected for the size of the window, so that noise comes out near 8 bits a byte.
Compressed data and noise are both random-like: byte counts cannot tell them apart.

examples:
  huffpack profile firmware.bin
  huffpack profile disk.img --window 4k --plot disk.png
"""

import argparse
import re
import shutil

from huffpack.cli.messages import complain, describe
from huffpack.cli.reports import reporting
from huffpack.report.profiling import MAX_WINDOW, MIN_WINDOW, TERMINAL_REGIONS, profile_file

_SHIFTS = {"": 0, "k": 10, "m": 20}


def _window(text: str) -> int:
    match = re.fullmatch(r"(\d{1,9}) ?([km]?)i?b?", text.lower())
    if not match or not MIN_WINDOW <= (size := int(match[1]) << _SHIFTS[match[2]]) <= MAX_WINDOW:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size from {MIN_WINDOW} to {MAX_WINDOW >> 20}M")
    return size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="- or none reads standard input")
    add(
        "-w",
        "--window",
        type=_window,
        metavar="SIZE",
        help="such as 512 or 4k (default: 256 or more, to suit the file)",
    )
    add("--top", type=reporting.positive, metavar="N", help="list the N largest regions (default: %(default)s)")
    add("--all", dest="top", action="store_const", const=None, help="list every region")
    parser.set_defaults(top=TERMINAL_REGIONS)
    reporting.add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    paths = reporting.default_inputs(args.files)
    if len(paths) > 1 and reporting.saves_files(args):
        raise argparse.ArgumentError(None, "--plot, --html and --csv take one file at a time")
    reporting.check_outputs(args, paths)
    width = max(16, shutil.get_terminal_size().columns - 4)
    status, gap = 0, ""
    for path in paths:
        try:
            with reporting.open_input(path) as file:
                result = profile_file(file, window=args.window)
        except OSError as error:
            complain(describe(error, path))
            status = 1
            continue
        reporting.write_outputs(args, result)
        if args.json:
            reporting.emit_json(result.to_dict())
        else:
            reporting.emit(gap + result.to_text(args.top, width))
            gap = "\n"
    return status
