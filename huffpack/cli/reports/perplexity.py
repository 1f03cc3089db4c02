"""Train n-gram language models, and show their perplexity on held-out text, order by order.

Each line is a sentence, and white space parts its words. Without --test, the end of each file is held out.
The smoothing is interpolated modified Kneser-Ney, as in KenLM.

examples:
  huffpack perplexity train.txt --test test.txt --order 5
  huffpack perplexity books/*.txt --symbols chars --order 6 --plot orders.png
  huffpack perplexity --model news.arpa test.txt
  huffpack perplexity --model news.arpa --generate 5 --seed 1
"""

import argparse
import dataclasses
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from huffpack.cli.archives.inputs import STANDARD, name_of
from huffpack.cli.messages import complain
from huffpack.cli.reports import reporting
from huffpack.info.language.arpa import MAX_ORDER
from huffpack.info.language.model import NgramModel, SmoothingWarning
from huffpack.report.inputs.sentences import HELD_OUT, Words, read_lines, training_count
from huffpack.report.perplexity import PerplexityReport, score_models
from huffpack.report.render.display import plain
from huffpack.report.render.document import counted

DEFAULT_ORDER = 3
MAX_GENERATED = 1000  # tokens of a sentence
TRAINING_OPTIONS = ("test", "held_out", "order", "vocabulary", "discount", "arpa")


def _share(text: str) -> float:
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = 0
    if not 0 < share < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share between 0 and 1, such as 0.1 or 10%")
    return share


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="TRAIN", help="text to train on; - or none reads standard input")
    test = parser.add_mutually_exclusive_group()
    test.add_argument("--test", nargs="+", action="extend", metavar="FILE", help="text to test on")
    test.add_argument(
        "--held-out", type=_share, metavar="SHARE", help=f"of each file's lines, from its end (default: {HELD_OUT})"
    )
    add("--order", type=reporting.positive, metavar="N", help=f"the highest order (default: {DEFAULT_ORDER})")
    add("-s", "--symbols", choices=("words", "chars"), default="words", help="the tokens (default: words)")
    add("--lowercase", action="store_true", help="put all text in lower case first")
    add("--vocabulary", type=reporting.positive, metavar="N", help="keep the N commonest tokens; the rest are <unk>")
    add("--discount", type=float, metavar="D", help="one fixed discount, above 0 and up to 1 (default: estimated)")
    add("--arpa", metavar="FILE", help="save the model of the highest order")
    add("--model", metavar="FILE", help="do not train: test this ARPA model on all of the text")
    add("--generate", type=reporting.positive, metavar="N", help="also draw N sentences from the last model")
    add("--seed", type=reporting.natural, metavar="N", help="of those draws (default: 0)")
    reporting.add_encoding_option(parser)
    reporting.add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.model is not None and args.generate and not args.files:
        return _only_generate(args)
    paths = reporting.default_inputs(args.files, "name a text to train on, or pipe one in")
    inputs = [*paths, *(args.test or ())]
    _check_usage(args, inputs)
    reporting.check_outputs(args, inputs if args.model is None else [*inputs, args.model], more=["arpa"])
    result = _train_and_test(args, paths) if args.model is None else _test_model(args, paths)
    result = dataclasses.replace(result, generated=tuple(_generate(args, result.model)))
    reporting.write_outputs(args, result)
    if args.arpa is not None:
        result.model.to_arpa(args.arpa, overwrite=args.force)
    if args.json:
        reporting.emit_json(result.to_dict())
    else:
        reporting.emit(str(result))
    return 0


def _only_generate(args: argparse.Namespace) -> int:
    _check_usage(args, [])
    if reporting.saves_files(args):
        raise argparse.ArgumentError(None, "there is nothing to save without a text to test on")
    sentences = _generate(args, _load_model(args.model))
    if args.json:
        reporting.emit_json({"generated": list(sentences)})
    else:
        for sentence in sentences:
            reporting.emit(plain(sentence))
    return 0


def _generate(args: argparse.Namespace, model: NgramModel) -> Iterator[str]:
    rng = np.random.default_rng(args.seed or 0)
    are_characters = args.symbols == "chars" or (args.model is not None and " " in model.vocabulary)
    for _ in range(args.generate or 0):
        tokens = model.generate(seed=rng, max_tokens=MAX_GENERATED)
        yield ("" if are_characters else " ").join(map(str, tokens))


def _check_usage(args: argparse.Namespace, inputs: list[str]) -> None:
    if args.seed is not None and not args.generate:
        raise argparse.ArgumentError(None, "--seed needs --generate")
    for option in TRAINING_OPTIONS:
        if args.model is not None and getattr(args, option) is not None:
            raise argparse.ArgumentError(None, f"--{option.replace('_', '-')} does not go with --model")
    if inputs.count(STANDARD) > 1:
        raise argparse.ArgumentError(None, "standard input can be read only once; name the training text before --test")
    if args.order is not None and args.order > MAX_ORDER:
        raise argparse.ArgumentError(None, f"--order may be at most {MAX_ORDER}")
    if args.discount is not None and not 0 < args.discount <= 1:
        raise argparse.ArgumentError(None, "--discount must be above 0 and at most 1")


def _train_and_test(args: argparse.Namespace, paths: list[str]) -> PerplexityReport:
    """Only the test text is kept in memory, since every order is scored on it."""
    train, test = (_lines(args, paths), _test_lines(args, args.test)) if args.test else _hold_out(args, paths)
    trained_on = 0

    def counted_lines() -> Iterator[str]:
        nonlocal trained_on
        for line in train:
            trained_on += 1
            yield line
        if not trained_on:
            raise ValueError(f"{_named(paths)}: there is no text to train on")
        if not test:
            raise ValueError(f"{_named(paths)}: one line is too little to hold any out; each line is a sentence")

    sentences, order = _sentences(args, counted_lines()), args.order or DEFAULT_ORDER
    models = NgramModel.fit_orders(sentences, order, discount=args.discount, vocabulary=args.vocabulary)
    report = score_models(models, _sentences(args, test))
    tested = _named(args.test) if args.test else "the rest"
    title = f"{_named(paths)}: {args.symbols}, trained on {counted(trained_on, 'sentence')}, tested on {tested}"
    return dataclasses.replace(report, title=title)


def _hold_out(args: argparse.Namespace, paths: list[str]) -> tuple[Iterator[str], list[str]]:
    """The start of each file, still to be read, and their ends. What cannot be read twice, such as a pipe, is kept."""
    starts: list[Iterator[str]] = []
    ends: list[str] = []
    for path in paths:
        kept = None if path != STANDARD and os.path.isfile(path) else list(_lines(args, [path]))
        first, second, third = (_lines(args, [path]) if kept is None else iter(kept) for _ in range(3))
        cut = training_count(sum(1 for _ in first), args.held_out or HELD_OUT)
        ends += islice(second, cut, None)
        starts.append(islice(third, cut))
    return chain.from_iterable(starts), ends


def _load_model(path: str) -> NgramModel:
    with warnings.catch_warnings(record=True, action="always", category=SmoothingWarning) as caught:
        model = NgramModel.from_arpa(path)
    for warning in caught:
        complain(str(warning.message))
    return model


def _test_model(args: argparse.Namespace, paths: list[str]) -> PerplexityReport:
    test, model = _test_lines(args, paths), _load_model(args.model)
    if not all(isinstance(token, str) for token in model.vocabulary):
        raise ValueError(f"{args.model} is a model of token ids, not of text")
    if model.of_characters and args.symbols == "words" and any(len(word) > 1 for word in test[0].split()):
        raise ValueError(f"{args.model} is a model of characters; add --symbols chars")
    if args.symbols == "chars" and not model.of_characters:
        raise ValueError(f"{args.model} is a model of words; leave out --symbols chars")
    return score_models([model], _sentences(args, test), f"{args.model}: {args.symbols}, tested on {_named(paths)}")


def _lines(args: argparse.Namespace, paths: list[str]) -> Iterator[str]:
    for path in paths:
        with reporting.open_input(path) as file:
            lines = read_lines(file, args.encoding)
            yield from map(str.lower, lines) if args.lowercase else lines


def _test_lines(args: argparse.Namespace, paths: list[str]) -> list[str]:
    if not (lines := list(_lines(args, paths))):
        raise ValueError(f"{_named(paths)}: there is no text to test on")
    return lines


def _sentences(args: argparse.Namespace, lines: Iterable[str]) -> Iterable[Iterable[Any]]:
    return Words(lines) if args.symbols == "words" else lines


def _named(paths: Sequence[str]) -> str:
    if len(paths) > 1:
        return counted(len(paths), "file")
    return name_of(paths[0])
