"""The frozen samples, through the reference decoder. They take every option of the format, and break every rule.

The reference decoder names both: an option by a call of `choice`, and a rule by a call of `require`.
"""

import ast
import functools
import traceback
from pathlib import Path

import pytest

from tests import golden, reference
from tests.golden import test_messages
from tests.golden.test_golden import BAD, ENTRIES, GOOD, SMALL, files_of
from tests.reference import FormatError, messages, reader


def calls_of(function):
    """The arguments of each call in the reference decoder, by the name of its file and its line."""
    return {
        (path.name, node.lineno): node.args
        for path in Path(reference.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == function
    }


def codecs_and_messages(*kinds):
    for name in test_messages.GOOD:
        codec = messages.read_codec(test_messages.load(name))
        yield from ((codec, bytes.fromhex(packed)) for kind in kinds for packed in test_messages.CASES[name][kind])


def broken_rule(read, *args):
    with pytest.raises(FormatError) as caught:
        read(*args)
    place = next(place for place in reversed(traceback.extract_tb(caught.tb)) if place.name != "require")
    return Path(place.filename).name, place.lineno


@functools.cache
def follow(name):
    """The fingerprint of a good archive's content, and the choices that it makes."""
    reader.CHOICES.clear()
    return golden.fingerprint(reference.decompress(golden.load(name), files_of(name))), dict(reader.CHOICES)


@functools.cache
def rule_broken_by(name):
    return broken_rule(reference.decompress, golden.load(name), files_of(name))


@pytest.mark.parametrize("name", GOOD)
def test_good_archives_follow_the_format(name):
    assert follow(name)[0].items() <= ENTRIES[name].items()


@pytest.mark.parametrize("name", BAD)
def test_bad_archives_break_the_format(name):
    assert rule_broken_by(name)


def test_good_samples_take_every_option():
    made = [follow(name)[1] for name in GOOD]
    reader.CHOICES.clear()
    for codec, message in codecs_and_messages("written", "accepted"):
        messages.decode(codec, message)
    untaken = {}
    for choices in *made, reader.CHOICES:
        for name, (met, options) in choices.items():
            untaken[name] = untaken.get(name, options) - met
    assert untaken == {name.value: set() for name, *_ in calls_of("choice").values()}


@pytest.mark.parametrize("name", ["block type", "method", "kind of note", "odd bytes", "patches", "kind of plane"])
def test_the_samples_whose_bits_are_all_flipped_are_of_every_kind(name):
    made = [choices[name] for _, choices in map(follow, SMALL) if name in choices]
    assert set().union(*(met for met, _ in made)) == made[0][1]


def test_bad_samples_break_every_rule():
    broken = set(map(rule_broken_by, BAD))
    broken |= {broken_rule(messages.read_codec, test_messages.load(name)) for name in test_messages.BAD}
    broken |= {broken_rule(messages.decode, *pair) for pair in codecs_and_messages("refused")}
    assert [rule.value for place, (_, rule) in sorted(calls_of("require").items()) if place not in broken] == []
