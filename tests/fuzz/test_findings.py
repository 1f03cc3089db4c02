"""Inputs that once went wrong."""

import io
import json
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest

from huffpack import Code, HuffpackError, NgramModel, context_entropy, counts, entropy
from huffpack.info.counting.numbering import as_array
from huffpack.report import load_weights
from huffpack.report.inputs.numbers import rounded_sum
from huffpack.report.inputs.rows import Row


def load(text):
    return load_weights(io.BytesIO(text.encode()))


def test_records_that_share_no_keys_are_refused_before_they_become_a_table():
    with pytest.raises(ValueError, match="3,000 different keys"):
        load(json.dumps([{f"k{i}": 1} for i in range(3000)]))
    assert len(load(json.dumps([{"symbol": f"s{i}", "weight": 1, f"remark {i % 20}": "x"} for i in range(99)]))) == 99


def test_a_wide_header_is_not_read_again_for_every_row(monkeypatch):
    cells, filled = [], Row.filled
    monkeypatch.setattr(Row, "filled", lambda row: cells.append(len(row.cells)) or filled(row))
    text = "symbol,weight" + ",x" * 1000 + "\n" + "".join(f"s{i},1\n" for i in range(1000))
    assert len(load(text)) == 1000
    assert sum(cells) < 10 * len(text)


@pytest.mark.parametrize("last_row", ["total;0", "b;1%", "b;0,000"])
def test_unlike_fractions_are_never_brought_to_one_denominator(monkeypatch, last_row):
    rng, add = random.Random(0), Fraction.__add__

    def short_sum(a, b):
        assert a.denominator.bit_length() < 1000
        return add(a, b)

    monkeypatch.setattr(Fraction, "__add__", short_sum)
    rows = "".join(f"s{i};1/{rng.getrandbits(300)}\n" for i in range(50))
    assert len(load(rows + last_row)) == 51
    with pytest.raises(ValueError, match="looks like a total"):
        load(rows + "total;1")


def test_a_rounded_sum_is_exact_for_decimals_of_any_scale():
    for scale in Fraction(1, 10**600), 1, 10**600:
        assert rounded_sum([Fraction(7, 10) * scale, Fraction(35, 100) * scale]) == Fraction(105, 100) * scale


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize("letter", ["x", b"x"])
def test_one_long_symbol_does_not_widen_every_item_of_an_array(letter, known):
    message = [letter * 10_000] + [letter] * 1000
    code = Code.from_data(message if known else message[1:], escape=True)
    array = code.decode_array(code.encode(message))
    assert array.tolist() == message
    assert array.nbytes < 10_000
    assert code.decode_array(code.encode(message), dtype=type(letter)).tolist() == message


def test_a_bare_nan_in_json_is_the_one_nan_at_any_depth():
    document = '{"format": "huffpack-code", "version": 1, "symbols": [[NaN], %s], "lengths": [1, 1]}'
    code = Code.from_json(document % "NaN")
    assert Code.from_json(code.to_json()) == code
    with pytest.raises(HuffpackError, match="listed twice"):
        Code.from_json(document % '[{"float": "nan"}]')


def misaligned(value):
    """A copy whose arrays start at odd addresses, as they may after Dask has sent them. UBSan objects to those."""
    buffers = []
    pickled = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return pickle.loads(pickled, buffers=[memoryview(b"\0" + buffer.raw())[1:] for buffer in buffers])


def test_misaligned_arrays_do_not_reach_the_core():
    values = np.arange(3000, dtype=np.uint32) % 7 + 1
    assert not misaligned(values).flags.aligned
    assert as_array(misaligned(values)).flags.aligned
    assert misaligned(counts(values)).frequencies.flags.aligned
    for value, use in [
        (values, counts),
        (values, lambda array: counts(array, array)),
        (values, lambda array: context_entropy(array, 1)),
        (values, lambda array: entropy(array.reshape(3, -1), axis=1, corrected=True).tolist()),
        (values / 9, Code.from_weights),
        (counts(values), lambda tally: entropy(tally, corrected=True)),
        (Code.from_weights(values / 9), lambda code: (code.stats(), code.merges(), code.to_json())),
        (NgramModel.fit([values.tolist()], 2, discount=0.5), lambda model: model.prob(2, [1])),
    ]:
        assert use(misaligned(value)) == use(value)
