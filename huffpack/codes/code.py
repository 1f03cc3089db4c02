"""`Code`: how one is made, inspected and stored. Its base class, in coder.pyx, encodes and decodes."""

import dataclasses
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np
from bitarray import bitarray, frozenbitarray
from numpy.typing import DTypeLike

from huffpack.codes import storage
from huffpack.codes.builder import optimal_lengths
from huffpack.codes.codebook import MAX_LENGTH, Codebook, check_length
from huffpack.codes.coding.coder import Coder
from huffpack.codes.coding.literals import literal_length
from huffpack.codes.coding.symbol_array import symbol_table, take_symbols
from huffpack.codes.exact_weights import heap_rows, positive_weights, scaled_floats, select, with_escape
from huffpack.codes.frozen import FrozenDict
from huffpack.codes.radix import huffman_merges, node_weights
from huffpack.codes.stats import CodeStats, rate_code, rate_huffman_code
from huffpack.codes.symbols import arrange, ends_with_escape, plain_symbol
from huffpack.errors import HuffpackError
from huffpack.info.counting.numbering import Array, Observations, aligned
from huffpack.info.counting.observations import counts
from huffpack.info.measures.distributions import Distribution

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

T = TypeVar("T")


class Merge(NamedTuple):
    """One step of Huffman's method. Node i < n is the leaf `code.symbols[i]`, and merge k makes node n + k."""

    first: int
    """The lighter node."""
    second: int
    weight: Any
    """Their sum."""


class Code(Coder):
    """A prefix code over any hashable symbols. It is immutable, picklable and safe to share between threads.

    Make one with `from_weights`, `from_data`, `from_lengths`, `from_codewords` or `from_json`. Symbols are matched as
    the keys of a dict are. Two codes are equal if they give the same symbols the same codewords.
    """

    __module__ = "huffpack"
    __slots__ = ("__weakref__", "_cache", "_weights")
    _cache: dict[Any, Any]
    _weights: Array | None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("make a Code with Code.from_weights, from_data, from_lengths, from_codewords or from_json")

    @classmethod
    def _of(cls, symbols: tuple[Any, ...], book: Codebook, weights: Array | None = None) -> Self:
        code = cls.__new__(cls)
        code._load(symbols, book)
        code._weights, code._cache = weights, {}
        return code

    @classmethod
    def from_weights(cls, weights: Distribution, *, max_length: int | None = None, escape: float = False) -> Self:
        """The canonical Huffman code for counts or probabilities: a mapping, or a sequence for the symbols 0 to n − 1.

        Integers, Fractions and Decimals are compared exactly. A symbol of weight zero gets no codeword, and a lone
        symbol gets one bit. With `max_length`, the code is the best that has no longer codeword. With `escape`, which
        is True or a weight, it can also write symbols that it lacks.
        """
        symbols, values = positive_weights(weights)
        if escape:
            symbols, values = with_escape(symbols, values, escape)
        if max_length is not None:
            needed = max(1, (len(symbols) - 1).bit_length())
            if (max_length := operator.index(max_length)) < needed:
                raise ValueError(f"max_length is {max_length}, but {len(symbols):,} symbols need at least {needed}")
        lengths = optimal_lengths(heap_rows(values, max_length), max_length)
        return cls._of(symbols, Codebook.canonical(np.maximum(lengths, 1)), values)

    @classmethod
    def from_data(cls, symbols: Observations, *, max_length: int | None = None, escape: float = False) -> Self:
        """As `from_weights`, with the counts of bytes, characters, or the items of an array or any iterable."""
        if not (tally := counts(symbols)):
            raise ValueError("there are no symbols to build a code from")
        return cls.from_weights(tally, max_length=max_length, escape=escape)

    @classmethod
    def from_lengths(cls, lengths: Mapping[Any, int] | Iterable[int]) -> Self:
        """The canonical code with these lengths: a mapping, or a sequence for the symbols 0 to n − 1.

        Codewords are numbered by length, then by symbol, as in DEFLATE. Length 0 means no codeword, and a code with
        none at all is empty: it codes only the empty message.
        """
        given, order, values = _entries(lengths)
        if set(map(type, values)) != {int} or min(values) < 0 or max(values) > MAX_LENGTH:
            values = list(map(check_length, given, values))
        bits = np.array(values, np.int64)
        order = order[bits[order] > 0]
        symbols = select(given, order)
        return cls._of(symbols, Codebook.from_lengths(symbols, bits[order]))

    @classmethod
    def from_codewords(cls, codewords: Mapping[Any, str | bitarray] | Iterable[str | bitarray]) -> Self:
        """The code with exactly these codewords, of which none may begin another. It need not be complete."""
        given, order, values = _entries(codewords)
        symbols = select(given, order)
        return cls._of(symbols, Codebook.from_codewords(symbols, [values[position] for position in order.tolist()]))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Reads what `to_json` wrote. It runs no code from the text, and any fault in it is a HuffpackError."""
        try:
            lengths, codewords, weights = storage.load(text)
            code = cls.from_codewords(codewords or {}) if lengths is None else cls.from_lengths(lengths)
            if weights is not None:
                symbols, code._weights = positive_weights(weights)
                if symbols != code.symbols:
                    raise ValueError("the symbols that have weight are not those that have codewords")
        except HuffpackError:
            raise
        except (ValueError, RecursionError) as error:
            raise HuffpackError(f"the JSON holds no valid code: {error}") from None
        return code

    def to_json(self, *, weights: bool = True) -> str:
        """The code as ASCII JSON, which keeps the types of its symbols. `weights=False` leaves the weights out."""
        return storage.dump(self.symbols, self._book, self._weights if weights else None)

    def _cached(self, key: Any, make: Callable[[], T]) -> T:
        value: T = self._cache[key] if key in self._cache else self._cache.setdefault(key, make())
        return value

    def _column(self, name: str, values: Callable[[], Iterable[T]]) -> Mapping[Any, T]:
        return self._cached(name, lambda: FrozenDict(zip(self.symbols, values(), strict=False)))

    @property
    def lengths(self) -> Mapping[Any, int]:
        """The length of each symbol's codeword, in symbol order."""
        return self._column("lengths", self._book.lengths.tolist)

    @property
    def codewords(self) -> Mapping[Any, frozenbitarray]:
        """The codeword of each symbol, in symbol order."""
        return self._column("codewords", lambda: map(frozenbitarray, map(self._book.bits, range(len(self)))))

    @property
    def weights(self) -> Mapping[Any, Any] | None:
        """The weights that the code was built from, without the escape's; None if it was built from none."""
        if self._weights is None:
            return None
        return self._column("weights", self._weights[: len(self) - self.has_escape].tolist)

    @property
    def max_length(self) -> int:
        """The length of the longest codeword."""
        return self._book.longest

    @property
    def has_escape(self) -> bool:
        """Whether the code can write symbols that it lacks. If so, ESCAPE is the last of its symbols."""
        return ends_with_escape(self.symbols)

    def decode_array(
        self, bits: "bitarray | ReadableBuffer", *, count: int | None = None, dtype: DTypeLike | None = None
    ) -> Array:
        """As `decode`, but returns a 1-D array.

        By default, integers are int64, other symbols of one simple type get numpy's type for it, and the rest are
        objects, as are strings if one is longer than 64. A decoded symbol that `dtype` cannot hold is a HuffpackError.
        """
        table = self._cached("table", lambda: symbol_table(self.symbols))
        return take_symbols(table, *self._decode_numbers(bits, count), dtype)

    def stats(self, weights: Distribution | None = None) -> CodeStats:
        """What the code costs on the source that it was built for, or on one with other `weights`.

        A code that was built from no weights is rated on the source that its lengths imply, p ∝ 2^−length. An escaped
        symbol costs the escape and its spelling.
        """
        lengths = self._book.lengths
        if weights is not None:
            symbols, values = positive_weights(weights, ordered=False)
            known = self.lengths
            costs = np.array([known.get(symbol) or self._unlisted_length(symbol) for symbol in symbols], np.float64)
            return rate_code(scaled_floats(values), costs, lengths)
        if not self.symbols:
            return rate_huffman_code([])
        costs = lengths[: max(1, len(self) - self.has_escape)].astype(np.float64)
        own = np.exp2(costs.min() - costs) if self._weights is None else scaled_floats(self._weights[: len(costs)])
        return rate_code(own, costs, lengths)

    def _unlisted_length(self, symbol: Any) -> float:
        if symbol in self:  # a NaN, though another object than the code's
            return self.lengths[plain_symbol(symbol)]
        try:
            return int(self._book.lengths[-1]) + literal_length(symbol) if self.has_escape else math.inf
        except TypeError:
            return math.inf

    def merges(self) -> list[Merge]:
        """The heap's merges of the code's weights, in order.

        They build the tree before any `max_length`. Its depths are the code's lengths, but its left and right turns are
        not the codewords, which are canonical.
        """
        if self._weights is None:
            raise ValueError("this code was not built from weights, so it has no merges")
        pairs = huffman_merges(self._weights, 2)
        return list(map(Merge, *pairs.T.tolist(), node_weights(self._weights, pairs)[len(self) :].tolist()))

    def __len__(self) -> int:
        return len(self.symbols)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.symbols)

    def __contains__(self, symbol: object) -> bool:
        return plain_symbol(symbol) in self.lengths

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Code):
            return NotImplemented
        mine, theirs = self._book, other._book
        return (mine.words, mine.pool, self.symbols) == (theirs.words, theirs.pool, other.symbols)

    def __hash__(self) -> int:
        return hash(self._book.words)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle names only `huffpack.Code` and its methods, so that modules can move. Those methods must stay.
        book = self._book
        return self._unpickle_flat, (self.symbols, self._weights, book.lengths, book.longest, book.words, book.pool)

    @classmethod
    def _unpickle_flat(cls, symbols: tuple[Any, ...], weights: Array | None, *book: Any) -> Self:
        return cls._unpickle(symbols, Codebook(*book), weights)

    @classmethod
    def _unpickle_mapping(cls, entries: dict[Any, Any]) -> FrozenDict:
        return FrozenDict(entries)

    @classmethod
    def _unpickle(cls, symbols: tuple[Any, ...], book: Codebook, weights: Array | None) -> Self:
        """Pickles of release 1.0 call this. They also name `codebook.Codebook` and `symbols.Escape`."""
        symbols = tuple(map(plain_symbol, symbols))  # a NaN comes back as another object
        book = dataclasses.replace(book, lengths=aligned(book.lengths))
        return cls._of(symbols, book, None if weights is None else aligned(weights))

    def __repr__(self) -> str:
        if not self.symbols:
            return "<Code of 0 symbols>"
        symbols, shortest = len(self) - self.has_escape, int(self._book.lengths.min())
        bits = f"{shortest}-bit" if shortest == self.max_length else f"{shortest}- to {self.max_length}-bit"
        return f"<Code of {symbols:,} symbol{'s' * (symbols != 1)}{' and an escape' * self.has_escape}, {bits}>"

    def _repr_html_(self) -> str:
        html: str = import_module("huffpack.report").code_html(self)
        return html


def _entries(given: Any) -> tuple[list[Any], Array, list[Any]]:
    """The symbols of a mapping or sequence, their order, and their values."""
    if hasattr(given, "keys"):
        entries = dict(given)
        return *arrange(list(entries)), list(entries.values())
    if isinstance(given, str | Set):
        raise TypeError(f"expected a mapping or a sequence, not {type(given).__name__}")
    values = given.tolist() if isinstance(given, np.ndarray) else list(given)
    return list(range(len(values))), np.arange(len(values)), values
