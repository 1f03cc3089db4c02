"""Build a Huffman code and explain it: its table, its tree, the heap's merges, and how it compares with
fixed-length, Shannon, Fano and block codes.

examples:
  huffpack code a=0.5 b=1/4 c=12.5% d=0.125
  huffpack code 45 13 12 16 9 5 --plot tree.png --picture tree
  huffpack code weights.csv
  huffpack code --text abracadabra
"""

import argparse
import io
import os
from collections.abc import Mapping
from typing import Any

from huffpack.cli.reports import reporting
from huffpack.report.analysis import count_file
from huffpack.report.explanation import TERMINAL_ROWS, explain
from huffpack.report.inputs.weights import load_weights, looks_like_weights, parse_weights
from huffpack.report.render.display import UNITS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("weights", nargs="*", metavar="WEIGHT", help="SYMBOL=WEIGHT, a bare weight, or one CSV, TSV or JSON file")
    add("--text", help="take the weights from this text")
    add("--text-file", metavar="FILE", help="take the weights from the text in FILE")
    add("-s", "--symbols", choices=UNITS, help="what to count in a text (default: chars)")
    add("--column", metavar="NAME", help="the column of weights, by name or number, in a table with several")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, where 12,5 or 1.234 could be read both ways")
    reporting.add_encoding_option(parser)
    add("--max-length", type=reporting.positive, metavar="BITS", help="allow no longer codeword")
    add("--blocks", type=reporting.positive, metavar="K", help="code blocks of up to K symbols")
    add("--top", type=reporting.positive, metavar="N", help="show at most N symbols (default: %(default)s)")
    add("--all", dest="top", action="store_const", const=None, help="show every symbol")
    parser.set_defaults(top=TERMINAL_ROWS)
    reporting.add_output_options(parser, pictures=("tree", "bounds", "lengths", "blocks"))


def run(args: argparse.Namespace) -> int:
    texts = [text for text in (args.text, args.text_file) if text is not None]
    if len(texts) + bool(args.weights) > 1:
        raise argparse.ArgumentError(None, "give weights, --text or --text-file, but only one of them")
    if args.symbols and not texts:
        raise argparse.ArgumentError(None, "--symbols needs --text or --text-file")
    path = args.text_file if texts else _weights_path(args.weights)
    reporting.check_outputs(args, [] if path is None else [path])

    result = explain(
        _count_text(args) if texts else _read_weights(args, path),
        max_length=args.max_length,
        max_block=args.blocks,
        name=None if path == reporting.STDIN else path,
        as_bytes=args.symbols == "bytes",
    )
    reporting.write_outputs(args, result)
    if args.json:
        reporting.emit_json(result.to_dict())
    else:
        reporting.emit(result.to_text(args.top))
    return 0


def _weights_path(words: list[str]) -> str | None:
    """The file that the words name, or None if they are weights."""
    if not words:
        return reporting.default_inputs(words, "give weights such as a=0.5 b=0.5, a file of them, or --text")[0]
    if len(words) > 1 or (looks_like_weights(words[0]) and not os.path.isfile(words[0])):
        return None
    if words[0].replace(" ", "").isalpha() and not os.path.exists(words[0]):
        raise ValueError(f"{words[0]!r} is neither a weight nor a file; to count its letters, use --text")
    return words[0]


def _read_weights(args: argparse.Namespace, path: str | None) -> Mapping[str, Any]:
    if path is None:
        return parse_weights(args.weights, decimal=args.decimal)
    with reporting.open_input(path) as file:
        return load_weights(file, column=args.column, decimal=args.decimal, encoding=args.encoding)


def _count_text(args: argparse.Namespace) -> Mapping[Any, int]:
    symbols = args.symbols or "chars"
    if args.text is not None:
        counts = count_file(io.BytesIO(args.text.encode(errors="surrogateescape")), symbols=symbols)
    else:
        with reporting.open_input(args.text_file) as file:
            counts = count_file(file, symbols=symbols, encoding=args.encoding)
    if not counts:
        raise ValueError(f"the text has no {symbols}")
    return counts
