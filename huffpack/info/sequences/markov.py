"""`MarkovSource`: symbols of which each depends only on the one before."""

import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from huffpack.info.counting.labels import is_labelled, refuse_margins
from huffpack.info.counting.numbering import BATCH, Alphabet, Array, Observations, batches, objects
from huffpack.info.measures.discrete import entropy
from huffpack.info.sequences.context import ROW_SUM_TOLERANCE, is_stochastic
from huffpack.info.sequences.stationary import reachable, recurrent_state, stationary_distribution
from huffpack.info.sequences.walk import walk

MAX_STATES = 4096  # the matrix is dense, and solving it takes cubic time

_SHORT_ENDING = 0.1  # of a sequence; states that it stays in for longer are taken to be absorbing
_LEAST_GUIDED = 256  # states; the sums of fewer stay in cache
_STATES_PER_BIN = 16
_ANY_STATE: Any = object()


class MarkovSource:
    """A Markov chain whose states are its symbols.

    `transitions` has a row for each state that the chain comes from: an array, a DataFrame, or a mapping of mappings,
    in which a missing entry is 0. It holds probabilities, or else whole counts.
    """

    __module__ = "huffpack"

    states: tuple[Any, ...]
    """The labels or keys of the rows. Those of an array are 0, 1, 2 ..."""
    transitions: Array
    """The probability of each step, read-only, with rows and columns in the order of `states`."""

    def __init__(self, transitions: Any) -> None:
        self._index = transitions.index if is_labelled(transitions) else None
        self._has_keys = isinstance(transitions, Mapping)
        if self._has_keys:
            states, cells = _read_mapping(transitions)
        else:
            states, cells = _read_array(transitions) if self._index is None else _read_frame(transitions)
        self._load(states, cells)

    def _load(self, states: Iterable[Any], cells: Array) -> None:
        self.states = tuple(states)
        self.transitions = _probabilities(self.states, cells)
        self.transitions.flags.writeable = False

    @classmethod
    def fit(cls, sequence: Observations) -> Self:
        """The likeliest source of bytes, characters or items: each row has the shares of what follows its state.

        States stand in the order of their first use. A sequence may end in a few new symbols, in which the source would
        stay for ever. One step is then added, from the last symbol to the first.
        """
        if is_stochastic(sequence):
            raise TypeError("fit takes a sequence of symbols; for a matrix, use MarkovSource(transitions)")
        alphabet, tally, held = Alphabet(), np.zeros((0, 0)), np.zeros(0, np.intp)
        order: dict[int, None] = {}
        for batch in batches(sequence):
            numbers = np.append(held, alphabet.number(batch))
            if (size := _checked_size(len(alphabet))) > len(order):
                order |= dict.fromkeys(numbers[numbers >= len(order)].tolist())
            if size > len(tally):
                tally = np.pad(tally, (0, min(max(size, 2 * len(tally)), MAX_STATES) - len(tally)))
            np.add.at(tally.ravel(), numbers[:-1] * len(tally) + numbers[1:], 1.0)
            held = numbers[-1:]
        if not tally.any():
            raise ValueError("a Markov source needs a sequence of two or more symbols to fit")
        places = list(order)
        if tally[reachable(tally > 0, held[0])].sum() < _SHORT_ENDING * tally.sum():
            tally[held, places[0]] += 1
        source = cls.__new__(cls)
        source._index, source._has_keys = None, True
        source._load(alphabet.symbols()[places], tally[np.ix_(places, places)])
        return source

    @functools.cached_property
    def _shares(self) -> Array:
        edges = self.transitions > 0
        state, leading_there = recurrent_state(edges)
        if not leading_there.all():
            first, second = sorted([state, recurrent_state(edges, leading_there)[0]])
            raise ValueError(
                f"there is no one stationary distribution: the states {self.states[first]!r} and "
                f"{self.states[second]!r} never lead to each other, so the long run depends on the start"
            )
        closed, shares = reachable(edges, state), np.zeros(len(edges))
        shares[closed] = stationary_distribution(self.transitions[np.ix_(closed, closed)])
        return shares

    @property
    def stationary(self) -> Any:
        """The share of time in each state: an array for an array, a Series for a DataFrame, and otherwise a dict.

        It is a ValueError if that depends on the start.
        """
        if self._index is not None:
            from pandas import Series

            return Series(self._shares.copy(), self._index)
        return dict(zip(self.states, self._shares.tolist(), strict=True)) if self._has_keys else self._shares.copy()

    def entropy_rate(self, base: float = 2) -> float:
        """The entropy of a step, given the state before it, under the stationary distribution."""
        return float(self._shares @ entropy(self.transitions, base=base, axis=1))

    def sample(self, n: int, *, seed: Any = None, start: Any = _ANY_STATE) -> list[Any]:
        """`n` states in a row. The first is `start`, or is drawn from the stationary distribution.

        `seed` is whatever `numpy.random.default_rng` takes.
        """
        if (n := operator.index(n)) < 0:
            raise ValueError(f"n must be 0 or more, not {n}")
        rng = np.random.default_rng(seed)
        if start is _ANY_STATE:
            state = int(_cumulative(self._shares).searchsorted(rng.random(), "right"))
        elif start in self.states:
            state = self.states.index(start)
        else:
            raise ValueError(f"start is {start!r}, which is not a state")
        numbers = np.full(n, state, np.uint32)
        for done in range(1, n, BATCH):
            steps = numbers[done : done + BATCH]
            walk(self._sums, self._guide, numbers[done - 1], rng.random(len(steps)), steps)
        sample: list[Any] = objects(self.states).take(numbers).tolist()
        return sample

    @functools.cached_property
    def _sums(self) -> Array:
        return _cumulative(self.transitions)

    @functools.cached_property
    def _guide(self) -> Array:
        """See `walk`. A search of a whole long row would miss the cache at each step."""
        size = len(self.states)
        bins = 1 << (size // _STATES_PER_BIN).bit_length() if size >= _LEAST_GUIDED else 1  # its bounds are exact
        guide = np.full((size, bins + 1), size - 1, np.uint16)
        guide[:, :-1] = [row.searchsorted(np.arange(bins) / bins, "right") for row in self._sums] if bins > 1 else 0
        return guide

    def __repr__(self) -> str:
        return f"<MarkovSource of {len(self.states):,} state{'s' * (len(self.states) != 1)}>"


def _cumulative(shares: Array) -> Array:
    """Running sums that end at exactly 1, so that no draw lands on a last state of probability 0."""
    sums = shares.cumsum(axis=-1)
    return np.ascontiguousarray(sums / sums[..., -1:])


def _checked_size(states: int) -> int:
    if states > MAX_STATES:
        raise ValueError(
            f"a Markov source has at most {MAX_STATES:,} states; context_entropy(sequence, 1) takes any number"
        )
    return states


def _as_floats(cells: Any) -> Array:
    try:
        given = np.asarray(cells.toarray() if hasattr(cells, "toarray") else cells)
        if given.dtype.kind in "biufO":
            return given.astype(np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError("transitions must be real numbers, in rows that are equally long")


def _read_array(given: Any) -> tuple[Sequence[Any], Array]:
    if isinstance(given, str | bytes):
        raise TypeError("expected a matrix of transitions; for a sequence of symbols, use MarkovSource.fit(sequence)")
    _checked_size(given.shape[0] if len(getattr(given, "shape", ())) == 2 else 0)  # before a sparse one is filled
    cells = _as_floats(given)
    if cells.ndim != 2 or cells.shape[0] != cells.shape[1]:
        advice = "; for a sequence of symbols, use MarkovSource.fit(sequence)" * (cells.ndim == 1)
        raise ValueError(f"transitions must be a square matrix, but have the shape {cells.shape}{advice}")
    return range(_checked_size(len(cells))), cells


def _read_frame(frame: Any) -> tuple[Sequence[Any], Array]:
    """Columns go with rows by label. A state that has no column is never entered."""
    if frame.ndim != 2:
        raise TypeError("expected a matrix of transitions; for a Series of symbols, use MarkovSource.fit(series)")
    refuse_margins(frame)
    if not (frame.index.is_unique and frame.columns.is_unique):
        raise ValueError("a state labels more than one row or column")
    states = frame.index.tolist()
    _checked_size(len(states))
    if (places := frame.index.get_indexer(frame.columns)).min(initial=0) < 0:
        raise ValueError(
            f"the column {frame.columns[places < 0].tolist()[0]!r} has no row of that label; "
            "label the rows with their states, or give .to_numpy() to pair by position"
        )
    cells = np.zeros((len(states), len(states)))
    cells[:, places] = _as_floats(frame.to_numpy())
    return states, cells


def _read_mapping(rows: Mapping[Any, Any]) -> tuple[Sequence[Any], Array]:
    places = {state: place for place, state in enumerate(rows)}
    cells = np.zeros((_checked_size(len(places)), len(places)))
    for place, (state, row) in enumerate(rows.items()):
        if not hasattr(row, "items"):
            raise TypeError(f"the row of {state!r} must map each next state to its probability")
        entries = dict(row.items())
        for unknown in (following for following in entries if following not in places):
            raise ValueError(f"{state!r} leads to {unknown!r}, which has no row")
        cells[place, [places[following] for following in entries]] = _as_floats(list(entries.values()))
    return list(places), cells


def _probabilities(states: Sequence[Any], cells: Array) -> Array:
    """Checks the cells, and scales each row in place to add up to 1."""
    if not states:
        raise ValueError("there are no states")
    for row, column in np.argwhere(~((cells >= 0) & (cells < np.inf)))[:1].tolist():
        raise ValueError(
            f"the transition from {states[row]!r} to {states[column]!r} is {cells[row, column]}; "
            "it must be finite and not negative"
        )
    sums = cells.sum(axis=1)
    # Scaling any rows would hide a typing error, or a matrix that has its states of origin in the columns.
    are_counts = (cells == cells.round()).all()
    whole = 100 if _is_near(sums, 100).all() else 1
    for row in np.flatnonzero(sums == 0 if are_counts else ~_is_near(sums, whole))[:1].tolist():
        advice = "each row needs probabilities that add up to 1, or all need whole counts"
        if _is_near(cells.sum(axis=0), 1).all():
            advice = "the columns add up to 1, so transpose the matrix: rows are the states that the chain comes from"
        raise ValueError(f"the transitions from {states[row]!r} add up to {sums[row]:.6g}; {advice}")
    cells /= sums[:, None]
    return cells


def _is_near(sums: Array, whole: float) -> Array:
    return np.isclose(sums, whole, atol=ROW_SUM_TOLERANCE * whole)
