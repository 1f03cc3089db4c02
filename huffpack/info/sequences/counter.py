"""`NgramCounter`: the entropy in context of data that is too large to hold, or arrives in pieces."""

import functools
import math
import re
import threading
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from huffpack.info.counting.loops import byte_counts
from huffpack.info.counting.numbering import BATCH, Alphabet, Array, Observations, as_array, batches, count_numbers
from huffpack.info.counting.tally import Counts
from huffpack.info.measures.distributions import nats_per_unit
from huffpack.info.measures.estimates import Estimate, estimate, estimate_without_context
from huffpack.info.sequences.context import BYTE_CEILING, MAX_DIRECT_ORDER, MAX_ORDER, checked_order
from huffpack.info.sequences.ngrams import Join, PackBytes, byte_summaries
from huffpack.info.sequences.splitting import WordSplitter
from huffpack.info.sequences.successors import ByteSuccessors

WHITE_SPACE = re.compile(r"\s")

Method = TypeVar("Method", bound=Callable[..., Any])


def _locked(method: Method) -> Method:
    """The compiled tables have no locks of their own, and they move as they grow."""

    @functools.wraps(method)
    def call(counter: "NgramCounter", *arguments: Any, **options: Any) -> Any:
        with counter._lock:
            return method(counter, *arguments, **options)

    return cast(Method, call)


class NgramCounter:
    """Counts a sequence that arrives in pieces, and estimates its entropy at the orders 0 to `max_order`.

    Memory grows with the distinct n-grams, by 30 to 40 bytes each, and `update` raises ValueError once there are more
    than `max_ngrams`. Single symbols are exempt, and so are bytes up to order 2, which take at most 64 MB.
    """

    def __init__(self, max_order: int = 0, *, max_ngrams: int | None = 1 << 26) -> None:
        self.max_order = checked_order(max_order, "max_order", MAX_ORDER)
        self.max_ngrams = max_ngrams
        self._lock = threading.RLock()
        self._of_bytes: bool | None = None  # the first piece decides
        self._alphabet = Alphabet()
        self._tally = np.zeros(256, np.uint64)
        self._direct: list[ByteSuccessors] = []
        self._joins = [Join() for _ in range(max_order)]
        self._splitter: WordSplitter | None = None
        self._open_word: list[str] = []

    @_locked
    def update(self, piece: Observations) -> None:
        """Counts the next bytes, characters or items. N-grams run on from the piece before."""
        values = as_array(piece)
        if values is not None and values.dtype == np.uint8 and self._of_bytes is not False:
            self._update_bytes(values)
            return
        self._leave_bytes(piece)
        for batch in batches(piece if values is None else values):
            self._update_numbers(self._alphabet.number(batch))

    @_locked
    def update_words(self, text: str) -> None:
        """Counts the words of `text.split()`. The last may go on in the next piece, so end with `restart`."""
        self._leave_bytes(text)
        self._splitter = self._splitter or WordSplitter(self._alphabet.numbers)
        for start in range(0, len(text), 4 * BATCH):
            self._open_word.append(text[start : start + 4 * BATCH])
            if WHITE_SPACE.search(self._open_word[-1]):  # else joining again and again would take quadratic time
                part = "".join(self._open_word)
                numbers = np.empty(len(part) // 2, np.uint32)
                count, rest = self._splitter.number(part, numbers)
                self._open_word = [rest] if rest else []
                self._update_numbers(numbers[:count])

    @_locked
    def restart(self) -> None:
        """Ends a sequence, such as a file. The counts stay, and no word or n-gram spans the cut."""
        if self._open_word:
            self.update_words(" ")
        for join in self._joins:
            join.restart()
        for successors in self._direct:
            successors.restart()

    @_locked
    def counts(self) -> Counts:
        """The counts of single symbols so far."""
        if self._of_bytes:
            return Counts.from_histogram(self._tally.view(np.int64))
        return Counts._of(self._alphabet.symbols(), self._tally[: len(self._alphabet)].astype(np.int64))

    @_locked
    def estimates(self, base: float = 2) -> list[Estimate]:
        """H0 to Hk so far. An order that has no samples yet is all zeros, and not supported."""
        unit, ceiling = nats_per_unit(base), BYTE_CEILING if self._of_bytes else math.inf
        summaries = [byte_summaries(successors) for successors in self._direct]
        summaries += [join.summaries() for join in self._joins[len(self._direct) :]]
        higher = (estimate(order, *pair, unit, ceiling) for order, pair in enumerate(summaries, 1))
        return [estimate_without_context(self._tally, unit, ceiling), *higher]

    def __reduce__(self) -> NoReturn:
        raise TypeError("an NgramCounter cannot be pickled or copied; its counts() and estimates() can")

    def _leave_bytes(self, piece: Any) -> None:
        if self._of_bytes:
            raise TypeError(f"this counter began with bytes, and cannot go on with {type(piece).__name__}")
        self._of_bytes = False

    def _update_numbers(self, symbols: Array) -> None:
        self._tally = count_numbers(self._tally, symbols, len(self._alphabet))
        self._join(symbols)

    def _update_bytes(self, values: Array) -> None:
        if self._of_bytes is None:
            self._of_bytes = True
            self._direct = [ByteSuccessors(order + 1) for order in range(min(self.max_order, MAX_DIRECT_ORDER))]
            self._joins[: len(self._direct)] = [PackBytes() for _ in self._direct]
        self._tally += np.array(byte_counts(values), np.uint64)
        for start in range(0, len(values) if self._direct else 0, BATCH):
            batch = values[start : start + BATCH]
            for successors in self._direct:
                successors.update(batch)
            if self.max_order > MAX_DIRECT_ORDER:
                self._join(batch.astype(np.uint32))

    def _join(self, symbols: Array) -> None:
        stream = symbols
        for join in self._joins:
            stream = join(stream, symbols)
        if self.max_ngrams is not None and sum(len(join.table) for join in self._joins) > self.max_ngrams:
            raise ValueError(
                f"the data has more than {self.max_ngrams:,} distinct n-grams up to order {self.max_order}; "
                "choose a lower order"
            )
