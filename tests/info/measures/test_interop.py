"""Measures on the containers and the numbers that their users bring."""

import copy
import io
import math
import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
import scipy.stats

from huffpack import (
    Counts,
    NgramModel,
    context_entropy,
    counts,
    entropy,
    kl_divergence,
    mutual_information,
    perplexity,
    surprisal,
)
from huffpack.info.sequences.counter import NgramCounter
from tests.samples import prose


@pytest.mark.parametrize("size", [0, 1, 256, 257, 4096, 4097])
@pytest.mark.parametrize("form", ["bytes", "latin-1", "wide", "list", "tuple"])
def test_short_and_long_inputs_count_alike(size, form):
    data = prose(5000)[:size]
    text = data.decode("latin-1")
    given = {"bytes": data, "latin-1": text, "wide": text.replace("e", "😀"), "list": list(text), "tuple": tuple(data)}
    found, expected = counts(given[form]), Counter(given[form])
    order = list(expected) if form in ("list", "tuple") else sorted(expected)
    assert (found, list(found), found.symbols.tolist(), found.total()) == (expected, order, order, size)
    assert found.frequencies.tolist() == [expected[symbol] for symbol in order]
    assert pickle.loads(pickle.dumps(found)) + found == expected + expected
    if size:
        assert entropy(found) == pytest.approx(scipy.stats.entropy(list(expected.values()), base=2))


@pytest.mark.parametrize("repeats", [1, 1000])
def test_nans_of_every_type_are_one_symbol(repeats):
    found = counts([np.float32("nan"), float("nan"), np.float16("nan")] * repeats)
    for tally in found, pickle.loads(pickle.dumps(found)):
        assert (len(tally), tally[np.float32("nan")], tally[math.nan]) == (1, 3 * repeats, 3 * repeats)


def test_pandas_columns_with_missing_items():
    pandas = pytest.importorskip("pandas")
    ids = [2**60, 2**60 + 1, None, 2**60]
    assert counts(pandas.Series(ids, dtype="Int64")) == {2**60: 2, 2**60 + 1: 1, math.nan: 1}
    column = pandas.Categorical(["b", None, "b", "c"], categories=["a", "b", "c"])
    assert counts(column) == counts(pandas.Series(column)) == {"b": 2, "c": 1, math.nan: 1}
    assert counts(column[:0]) == {}


@pytest.mark.parametrize("unit", [10**400, Fraction(1, 10**400)], ids=["huge", "tiny"])
def test_exact_weights_beyond_the_range_of_floats(unit):
    assert entropy([unit, unit, 2 * unit]) == entropy({"a": unit, "b": unit, "c": 2 * unit}) == 1.5
    with pytest.raises(ValueError, match="index 1 is negative"):
        entropy([unit, -unit])
    with pytest.raises(ValueError, match="estimate"):
        entropy([unit, unit], corrected=True)


def test_entropy_along_several_axes():
    weights = np.random.default_rng(0).random((2, 3, 4))
    assert entropy(weights, axis=(0, -1)) == pytest.approx([entropy(weights[:, row]) for row in range(3)])


def test_sparse_tables():
    table = np.array([[4, 0, 1], [0, 0, 0], [1, 2, 4]])
    for sparse in scipy.sparse.csr_array, scipy.sparse.coo_matrix, scipy.sparse.dok_array:
        assert mutual_information(sparse(table)) == pytest.approx(mutual_information(table))


def test_log_probabilities_by_sentence():
    assert perplexity([[-1, -1], np.array([-4.0]), []], log_base=2) == pytest.approx(4)
    assert perplexity({"a": -1, "b": -3}.values(), log_base=2) == pytest.approx(4)


def test_an_array_of_no_dimensions_is_one_probability():
    assert surprisal(np.array(0.25)) == 2


def test_natural_mistakes_are_explained():
    with pytest.raises(TypeError, match=r"math\.e"):
        entropy([1, 1], base="e")
    with pytest.raises(TypeError, match="mapping itself"):
        entropy({"a": 1}.items())
    with pytest.raises(TypeError, match="counts observations"):
        Counts("abc")


@pytest.mark.parametrize("size", [8191, 8192])
def test_short_and_long_sequences_have_the_same_context_entropy(size):
    data = prose(size)
    triples = Counter(data[i : i + 3] for i in range(size - 2))
    pairs = Counter(data[i : i + 2] for i in range(size - 2))
    assert context_entropy(data, 2) == pytest.approx(entropy(triples) - entropy(pairs))


def test_a_counter_refuses_to_be_copied_without_its_counts():
    with pytest.raises(TypeError, match="cannot be pickled"):
        copy.deepcopy(NgramCounter(1))


def test_arpa_through_a_binary_file():
    model, file = NgramModel.fit(["abab"], 2, discount=0.75), io.BytesIO()
    model.to_arpa(file)
    file.seek(0)
    assert NgramModel.from_arpa(file).prob("b", "a") == pytest.approx(359 / 512)
    with pytest.raises(TypeError, match="binary mode"):
        model.to_arpa(io.StringIO())


@pytest.mark.parametrize("extra", [0, 4, 0.5, Fraction(1, 3), 10**400], ids=lambda extra: type(extra).__name__)
def test_dicts_align_as_sequences_do(extra):
    p, q = {"a": 1, "b": 3, "c": 0}, {"z": extra, "c": 1, "b": 1, "a": 2}
    assert kl_divergence(p, q) == pytest.approx(kl_divergence([1, 3, 0, 0], [2, 1, 1, extra]))
    assert kl_divergence(q | {"z": 1}, p) == math.inf
