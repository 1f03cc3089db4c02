"""Show how small files can get: their entropy, their Huffman code's length and their real compressed size.

examples:
  huffpack analyze book.txt --order 2 --top 10
  huffpack analyze -3 server.log
  huffpack analyze --symbols words *.txt
  huffpack analyze model.safetensors --base original.safetensors
  huffpack analyze --columns survey.csv --plot pairs.png
  huffpack analyze german.txt --against english.txt --html report.html
"""

import argparse
import os
from contextlib import nullcontext

from huffpack.cli.levels import add_level_options
from huffpack.cli.messages import FAILURES, complain, describe
from huffpack.cli.reports import columns, reporting
from huffpack.report.analysis import MAX_ORDER, analyze_file
from huffpack.report.inputs.sources import check_encoding
from huffpack.report.overview import Overview
from huffpack.report.render.display import UNITS
from huffpack.report.results import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="several make one table; - or none reads standard input")
    add("-s", "--symbols", choices=UNITS, default="bytes", help="what to count (default: bytes)")
    add_level_options(parser, "also show the real size at that level")
    add("--order", type=reporting.natural, default=0, metavar="N", help="also show H1 to HN, and sizes at orders 1, 2")
    add("--table", dest="top", action="store_const", const=None, default=0, help="list each symbol with its codeword")
    add("--top", type=reporting.positive, default=0, metavar="N", help="list the N commonest symbols")
    add("--against", metavar="OTHER", help="what OTHER's statistics would cost here: cross-entropy and KL")
    add("--base", metavar="PATH", help="also show each tensor's entropy and size, given this file or folder")
    reporting.add_encoding_option(parser)
    columns.add_arguments(parser)
    reporting.add_output_options(parser, pictures=("bounds", "lengths", "orders", "pairs", "tree", "tensors"))


def _check_options(args: argparse.Namespace, inputs: list[str]) -> None:
    if args.order > MAX_ORDER:
        raise argparse.ArgumentError(None, f"--order can be at most {MAX_ORDER}")
    if "orders" in (args.picture or ()) and not args.order:
        raise argparse.ArgumentError(None, "--picture orders needs --order")
    if inputs.count(reporting.STDIN) > 1:
        raise argparse.ArgumentError(None, "standard input can be read only once")
    if args.encoding and args.symbols == "bytes":
        raise argparse.ArgumentError(None, "--encoding needs --symbols chars or --symbols words")
    check_encoding(args.encoding)
    if args.base is None:
        reporting.check_outputs(args, inputs)
        return
    from huffpack.compression.bases.files import Base

    with Base(args.base) as base:
        reporting.check_outputs(args, [*inputs, *base.statuses])


def run(args: argparse.Namespace) -> int:
    paths = reporting.default_inputs(args.files)
    if columns.is_wanted(args):
        return columns.run(args, paths)
    _check_options(args, paths if args.against is None else [*paths, args.against])
    other = None if args.against is None else _analyze(args.against, args)
    reports, status = [], 0
    for path in paths:
        try:
            report = _analyze(path, args, args.level, args.order, args.base)
        except FAILURES as error:
            complain(describe(error, None if isinstance(error.__cause__, UnicodeError) else path))
            status = 1
            continue
        if other:
            report = report.against(other)
        if args.json:
            reporting.emit_json(report.to_dict(args.top))
        if not args.json or reporting.saves_files(args):
            reports.append(report)
    if reports:
        result = Overview(reports) if len(paths) > 1 else reports[0]
        reporting.write_outputs(args, result)
        if not args.json:
            reporting.emit(result.to_text(args.top))
    return status


def _analyze(path: str, args: argparse.Namespace, level: int = 0, order: int = 0, base: str | None = None) -> Report:
    # Beside a base it is read twice, and behind a progress bar it would have to be copied for that.
    with nullcontext(path) if base and os.path.isfile(path) else reporting.open_input(path) as file:
        return analyze_file(file, base=base, symbols=args.symbols, level=level, order=order, encoding=args.encoding)
