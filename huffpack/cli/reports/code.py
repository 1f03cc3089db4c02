"""Build a Huffman code and explain it: its table, its tree, the heap's merges, and how it compares with
Fano, Shannon, Shannon-Fano-Elias, fixed-length and block codes. Or mark a given code, or code a Markov source.

examples:
  huffpack code a=0.5 b=1/4 c=12.5% d=0.125
  huffpack code 45 13 12 16 9 5 --plot tree.png --picture tree
  huffpack code weights.csv
  huffpack code --text abracadabra
  huffpack code --radix 3 25 25 20 15 15
  huffpack code --check 0,10,11 0.5 0.25 0.25
  huffpack code --markov transitions.csv
"""

import argparse
import io
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from huffpack.cli.reports import reporting
from huffpack.codes.radix import check_radix
from huffpack.report.analysis import count_file
from huffpack.report.explanation import Explanation, explain
from huffpack.report.inputs.weights import load_weights, looks_like_weights, parse_weights
from huffpack.report.render.display import UNITS

if TYPE_CHECKING:  # each mode imports its own modules, so that the others start sooner
    from huffpack.report.checking import CodeCheck
    from huffpack.report.markov import MarkovExplanation
from huffpack.report.render.document import TERMINAL_ROWS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("weights", nargs="*", metavar="WEIGHT", help="SYMBOL=WEIGHT, a bare weight, or one CSV, TSV or JSON file")
    add("--text", help="take the weights from this text")
    add("--text-file", metavar="FILE", help="take the weights from the text in FILE")
    add("-s", "--symbols", choices=UNITS, help="what to count in a text (default: chars)")
    add("--column", metavar="NAME", help="the column of weights, by name or number, in a table with several")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, where 12,5 or 1.234 could be read both ways")
    reporting.add_encoding_option(parser)
    add("--radix", type=reporting.natural, metavar="D", help="write codewords in D digits, from 2 to 36 (default: 2)")
    add("--check", metavar="CODEWORDS", help="mark this code, as 0,10,11 or a=0,b=10,c=11; weights are optional")
    add("--markov", metavar="FILE", help="make a code for each state of this table of transitions")
    add("--max-length", type=reporting.positive, metavar="BITS", help="allow no longer codeword")
    add("--blocks", type=reporting.positive, metavar="K", help="code blocks of up to K symbols")
    add("--top", type=reporting.positive, metavar="N", help="show at most N symbols (default: %(default)s)")
    add("--all", dest="top", action="store_const", const=None, help="show every symbol")
    parser.set_defaults(top=TERMINAL_ROWS)
    reporting.add_output_options(parser, pictures=("tree", "bounds", "lengths", "blocks"))


def run(args: argparse.Namespace) -> int:
    texts = [text for text in (args.text, args.text_file) if text is not None]
    if len(texts) + bool(args.weights) + (args.markov is not None) > 1:
        raise argparse.ArgumentError(None, "give weights, --text, --text-file or --markov, but only one of them")
    if args.symbols and not texts:
        raise argparse.ArgumentError(None, "--symbols needs --text or --text-file")
    result = (_markov if args.markov is not None else _check if args.check is not None else _explain)(args)
    reporting.write_outputs(args, result)
    if args.json:
        reporting.emit_json(result.to_dict())
    else:
        reporting.emit(result.to_text(args.top))
    return 0


def _explain(args: argparse.Namespace) -> Explanation:
    weights, path = _source(args)
    return explain(
        weights,
        radix=2 if args.radix is None else args.radix,
        max_length=args.max_length,
        max_block=args.blocks,
        name=None if path == reporting.STDIN else path,
        as_bytes=args.symbols == "bytes",
    )


def _check(args: argparse.Namespace) -> "CodeCheck":
    from huffpack.report.checking import check_code

    _refuse(args, "--check", "max_length", "blocks", "dot")
    codewords = _codewords(args.check)
    if args.weights and (args.check.endswith(",") or len(codewords) == 1 < len(args.weights)):
        raise argparse.ArgumentError(None, "--check takes all the codewords as one word, as in 0,10,11, or in quotes")
    if args.weights or args.text is not None or args.text_file is not None:
        if isinstance(codewords, list) and not args.weights:
            raise argparse.ArgumentError(None, "with a text, --check needs the symbols too, as in a=0,b=10,c=11")
        weights = _source(args)[0]
        if isinstance(codewords, dict) and list(weights) == list(map(str, range(len(weights)))) and args.weights:
            weights = weights if set(weights) == set(codewords) else list(weights.values())  # bare ones go in order
        return check_code(codewords, weights, radix=args.radix)
    if args.plot:
        raise argparse.ArgumentError(None, "with --check, --plot needs weights")
    reporting.check_outputs(args, [])
    return check_code(codewords, radix=args.radix)


def _markov(args: argparse.Namespace) -> "MarkovExplanation":
    from huffpack.report.inputs.transitions import load_transitions
    from huffpack.report.markov import explain_markov

    _refuse(args, "--markov", "check", "max_length", "blocks", "column")
    reporting.check_outputs(args, [args.markov])
    with reporting.open_input(args.markov) as file:
        table = load_transitions(file, decimal=args.decimal, encoding=args.encoding)
    name = None if args.markov == reporting.STDIN else args.markov
    radix = check_radix(2 if args.radix is None else args.radix)
    try:
        return explain_markov(table, radix=radix, name=name)
    except ValueError as error:
        raise ValueError(f"{file.name}: {error}") from None


def _refuse(args: argparse.Namespace, mode: str, *options: str) -> None:
    for option in options:
        if getattr(args, option) is not None:
            raise argparse.ArgumentError(None, f"--{option.replace('_', '-')} does not go with {mode}")


def _codewords(text: str) -> list[str] | dict[str, str]:
    """From 0,10,11 or a=0,b=10,c=11. Spaces or semicolons may stand for the commas, and braces around it all."""
    if os.path.isfile(text) and not text.isdecimal():
        raise ValueError("--check takes the codewords themselves, as in 0,10,11, and not a file")
    items = re.findall(r"[^\s,;]+", re.sub(r"\s*[=:]\s*(?=\w)", "=", text.strip().strip("{}[]")))
    pairs = [item.rpartition("=") for item in items]
    if not any(sign for _, sign, _ in pairs):
        return items
    if not all(symbol for symbol, _, _ in pairs):
        raise ValueError("in --check, either every codeword has a symbol, as in a=0,b=10, or none has")
    if len(named := {symbol: word for symbol, _, word in pairs}) < len(pairs):
        raise ValueError("in --check, a symbol is given twice")
    return named


def _source(args: argparse.Namespace) -> tuple[Any, str | None]:
    """The weights, and the file that they come from. The outputs are checked before it is read."""
    is_text = args.text is not None or args.text_file is not None
    path = args.text_file if is_text else _weights_path(args.weights)
    reporting.check_outputs(args, [] if path is None else [path])
    return _count_text(args) if is_text else _read_weights(args, path), path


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
