"""The quick reader of everyday lines agrees with argparse."""

import random

import pytest

from huffpack.cli import load
from huffpack.cli.plainlines import PlainParser

ODD_WORDS = [
    "a",
    "b c",
    "",
    "-",
    "--",
    "-dc",
    "-9k",
    "-19",
    "-1k2",
    "-T2",
    "-co",
    "-oa",
    "-o=a",
    "-Tx",
    "7",
    "--base=a",
    "--forc",
    "-x",
    "2",
]


def parsers(command):
    module, full = load(command)
    module.add_arguments(plain := PlainParser())
    return plain, full


@pytest.mark.parametrize("command", [None, "decompress"])
def test_it_reads_a_line_as_argparse_does_or_not_at_all(command):
    (plain, full), dice, read = parsers(command), random.Random(0), 0
    words = [*full._option_string_actions, *2 * ODD_WORDS]
    for _ in range(3000):
        if args := plain.parse(line := dice.choices(words, k=dice.randrange(5))):
            assert vars(args) == vars(full.parse(line)), line
            read += 1
    assert read > 500


@pytest.mark.parametrize("line", ["", "a b", "-dc a", "-9 --rm a", "a -o b", "--best -", "-T2 --order 1 a"])
def test_everyday_lines_need_no_argparse(line):
    assert parsers(None)[0].parse(line.split())
