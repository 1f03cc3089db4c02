"""`huffpack analyze --columns`."""

import argparse

from huffpack.cli.reports import reporting

_FOR_SYMBOLS = {"symbols": "bytes", "order": 0, "against": None}  # options, with their defaults


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tables").add_argument
    add("--columns", action="store_true", help="FILE is a CSV table: show its columns, and the --top pairs of them")
    add("--header", type=reporting.natural, metavar="LINE", help="the line of the names; 0 for none (default: found)")
    add("--delimiter", type=_delimiter, metavar="CHAR", help="between the cells, such as ';' or tab (default: found)")


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def is_wanted(args: argparse.Namespace) -> bool:
    for option in "header", "delimiter":
        if getattr(args, option) is not None and not args.columns:
            raise argparse.ArgumentError(None, f"--{option} needs --columns")
    return bool(args.columns)


def run(args: argparse.Namespace, paths: list[str]) -> int:
    from huffpack.report.columns import TOP_PAIRS, analyze_columns  # late, since a report on bytes needs no numpy

    for option, default in _FOR_SYMBOLS.items():
        if getattr(args, option) != default:
            raise argparse.ArgumentError(None, f"--{option} does not go with --columns")
    if args.level:
        raise argparse.ArgumentError(None, "a level does not go with --columns, which compresses nothing")
    if len(paths) > 1:
        raise argparse.ArgumentError(None, "--columns reads one file; for several parts of a table, pipe them in")
    reporting.check_outputs(args, paths)
    with reporting.open_input(paths[0]) as file:
        report = analyze_columns(file, encoding=args.encoding, delimiter=args.delimiter, header=args.header)
    reporting.write_outputs(args, report)
    if args.json:
        reporting.emit_json(report.to_dict(args.top or None))
    else:
        reporting.emit(report.to_text(TOP_PAIRS if args.top == 0 else args.top))
    return 0
