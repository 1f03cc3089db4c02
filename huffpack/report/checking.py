"""Marks a code that someone else made: its Kraft sum, whether it can be decoded, and whether it is optimal."""

import dataclasses
import functools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from fractions import Fraction
from typing import Any

import numpy as np
from bitarray import bitarray

from huffpack.codes.classic import AnyWeights
from huffpack.codes.code import Code
from huffpack.codes.decodability import Parses, exact_kraft_sum, find_ambiguity, find_prefix
from huffpack.codes.exact_weights import positive_weights, scaled_floats, whole_weights
from huffpack.codes.radix import DIGITS, check_radix, codeword_lengths
from huffpack.codes.stats import CodeStats, rate_code
from huffpack.codes.symbols import describe, plain_symbol
from huffpack.info.counting.numbering import Array
from huffpack.report.codetable import left_out
from huffpack.report.render import charts
from huffpack.report.render.display import digit_name, labels, shorten
from huffpack.report.render.document import PAGE_ROWS, TERMINAL_ROWS, Block, Heading, Paragraph, Table, counted, to_text
from huffpack.report.render.figures import Picture
from huffpack.report.render.renderable import Renderable
from huffpack.report.render.symbolrows import LABEL_LENGTH

MAX_CODEWORD = 1 << 16  # digits; the search for an ambiguity compares a codeword with each of its suffixes

_FLOAT_TIES = 10**12  # with float weights, average lengths are equal if they differ by one part in this many
_SHOWN_DIGITS = 100
_SHORT_DENOMINATOR = 10**12


def check_code(
    codewords: Mapping[Any, str | bitarray] | Iterable[str | bitarray],
    weights: AnyWeights | None = None,
    *,
    radix: int | None = None,
) -> "CodeCheck":
    """Marks a code, given as strings of digits in a sequence or a mapping, or as a `Code`.

    Weights go with the codewords by symbol, or in order where only one of the two has symbols. The radix is by default
    the least that has all the decimal digits in use. Above 10, it must be given, and the digits go on from a to z.
    """
    given: Any = codewords.codewords if isinstance(codewords, Code) else codewords
    if isinstance(given, str | bytes | bitarray) or (isinstance(given, Set) and weights is not None):
        raise TypeError(f"expected a sequence or a mapping of codewords, not {type(given).__name__}")
    names = tuple(map(plain_symbol, given.keys())) if hasattr(given, "keys") else None
    words = tuple(map(_as_text, given if names is None else (word for _, word in given.items())))
    if not words:
        raise ValueError("there are no codewords")
    radix = _checked_radix(words, radix)
    if weights is None:
        return CodeCheck(names or tuple(range(len(words))), words, radix)
    symbols, values = _pair(names, len(words), list(weights) if isinstance(weights, Iterator) else weights)
    return CodeCheck(symbols, words, radix, values, tuple(getattr(weights, "notes", ())))


def _as_text(codeword: Any) -> str:
    if isinstance(codeword, bitarray):
        codeword = codeword.to01()
    if not isinstance(codeword, str):
        raise TypeError(f"a codeword is a string of digits, such as '010', not {describe(codeword)}")
    if not 0 < len(codeword) <= MAX_CODEWORD:
        raise ValueError(f"a codeword has 1 to {MAX_CODEWORD:,} digits, but {describe(codeword)} has {len(codeword):,}")
    return str(codeword)


def _checked_radix(words: Sequence[str], radix: int | None) -> int:
    allowed, text = DIGITS[: 10 if radix is None else check_radix(radix)], "".join(words)
    if stray := text.translate(dict.fromkeys(map(ord, allowed)))[:1]:
        word = next(word for word in words if stray in word)
        rule = f"at radix {radix} the digits are 0 to {allowed[-1]}" if radix else "for digits past 9, give `radix`"
        raise ValueError(f"the codeword {describe(word)} has {stray!r} for a digit; {rule}")
    return len(allowed) if radix else max(2, 1 + max(value for value, digit in enumerate(allowed) if digit in text))


def _pair(names: tuple[Any, ...] | None, count: int, weights: Any) -> tuple[tuple[Any, ...], Array]:
    """The symbol and the weight of each codeword."""
    positive, values = positive_weights(weights, ordered=False)
    has_keys = hasattr(weights, "keys")
    keys = tuple(map(plain_symbol, weights.keys())) if has_keys else tuple(range(len(weights)))
    symbols = names or tuple(range(count))
    if missing := set(symbols).difference(keys):
        if names and has_keys:
            raise ValueError(f"{describe(next(name for name in names if name in missing))} has no weight")
        symbols = keys  # the two go together in order
    if len(keys) != count and (missing or not names):
        raise ValueError(f"there are {counted(count, 'codeword')}, but {counted(len(keys), 'weight')}")
    places = {symbol: place for place, symbol in enumerate(symbols)}
    if len(places) < count:
        raise ValueError("a symbol is given twice")
    paired = np.zeros(count, values.dtype)
    try:
        paired[[places[plain_symbol(symbol)] for symbol in positive]] = values
    except KeyError as error:
        raise ValueError(f"{describe(error.args[0])} has a weight, but no codeword") from None
    return names or symbols, paired


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class CodeCheck(Renderable):
    """What `check_code` found. Lengths and entropies are in the code's digits."""

    symbols: tuple[Any, ...]
    _words: tuple[str, ...]
    radix: int
    _weights: Array | None = None
    notes: tuple[str, ...] = ()

    @property
    def codewords(self) -> dict[Any, str]:
        return dict(zip(self.symbols, self._words, strict=True))

    @functools.cached_property
    def kraft_sum(self) -> Fraction:
        """The sum of radix^−length. Above 1, no code with these lengths is uniquely decodable."""
        return exact_kraft_sum(map(len, self._words), self.radix)

    @property
    def is_prefix_free(self) -> bool:
        return self._prefix is None

    @property
    def is_uniquely_decodable(self) -> bool:
        return self._parses is None

    @property
    def ambiguity(self) -> str | None:
        """A string that has two parses, or None if there is none."""
        return self._parses and "".join(self._words[i] for i in self._parses[0])

    @property
    def parses(self) -> tuple[list[Any], list[Any]] | None:
        """Two lists of symbols that are both written as `ambiguity`."""
        if self._parses is None:
            return None
        first, second = ([self.symbols[i] for i in parse] for parse in self._parses)
        return first, second

    @functools.cached_property
    def is_optimal(self) -> bool | None:
        """Whether it is uniquely decodable, and as short on average as a Huffman code. None without weights."""
        if self._weights is None:
            return None
        whole = whole_weights(self._weights).tolist()
        own, least = (sum(map(operator.mul, whole, each.tolist())) for each in (self._lengths, self._huffman_lengths))
        rounding = least // _FLOAT_TIES if self._weights.dtype.kind == "f" else 0  # 0.1 + 0.2 is meant to tie with 0.3
        return bool(own <= least + rounding) and self.is_uniquely_decodable

    @functools.cached_property
    def stats(self) -> CodeStats | None:
        """What the code costs. None without weights."""
        return self._rate(self._lengths)

    @functools.cached_property
    def huffman_stats(self) -> CodeStats | None:
        """What an optimal code for the same symbols costs. None without weights."""
        return None if self._weights is None else self._rate(self._huffman_lengths)

    def _rate(self, lengths: Array) -> CodeStats | None:
        if self._weights is None:
            return None
        used = self._weights > 0
        return rate_code(scaled_floats(self._weights[used]), lengths[used].astype(np.float64), lengths, self.radix)

    @functools.cached_property
    def _prefix(self) -> tuple[int, int] | None:
        return find_prefix(self._words)

    @functools.cached_property
    def _parses(self) -> Parses | None:
        return None if self.is_prefix_free else find_ambiguity(self._words)

    @functools.cached_property
    def _lengths(self) -> Array:
        return np.fromiter(map(len, self._words), np.uint32)

    @functools.cached_property
    def _huffman_lengths(self) -> Array:
        assert self._weights is not None
        return codeword_lengths(self._weights, self.radix)

    def __repr__(self) -> str:
        kind = "uniquely decodable" if self.is_uniquely_decodable else "ambiguous"
        return f"<CodeCheck of {counted(len(self._words), 'codeword')}: {'prefix-free' * self.is_prefix_free or kind}>"

    def to_text(self, top: int | None = TERMINAL_ROWS) -> str:
        """What the command prints, with at most `top` codewords in the table; None for all."""
        return to_text(self.blocks(top))

    def to_dict(self) -> dict[str, Any]:
        """What `huffpack code --check --json` prints."""
        keys = ["radix", "is_prefix_free", "is_uniquely_decodable", "ambiguity", "parses", "is_optimal"]
        result = {"kraft_sum": float(self.kraft_sum), **{key: getattr(self, key) for key in keys}}
        for key, stats in (("stats", self.stats), ("huffman_stats", self.huffman_stats)):
            result[key] = stats and dataclasses.asdict(stats)
        return {**result, "table": self._records(self.symbols), "notes": list(self.notes)}

    def records(self) -> list[dict[str, Any]]:
        return self._records(labels(self.symbols))

    def _records(self, names: Sequence[Any]) -> list[dict[str, Any]]:
        """A record for each of the first codewords, under these names."""
        columns = {"symbol": names, "codeword": self._words, "length": self._lengths.tolist()}
        if self._weights is not None:
            shares = scaled_floats(self._weights)
            columns["probability"] = (shares / shares.sum()).tolist()
            columns["huffman_length"] = self._huffman_lengths.tolist()
        return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=False)]

    def page_blocks(self) -> list[Block]:
        return self.blocks(PAGE_ROWS)

    def blocks(self, top: int | None = TERMINAL_ROWS) -> list[Block]:
        verdicts = [self._kraft_verdict(), self._prefix_verdict(), self._decoding_verdict()]
        details: list[Block] = []
        if self.stats and self.huffman_stats:
            verdicts.append(self._optimality_verdict(self.stats, self.huffman_stats))
            rated = {"this code": self.stats, "Huffman": self.huffman_stats}
            cells = [[name, f"{s.average_length:.4f}", f"{s.length_variance:.4f}"] for name, s in rated.items()]
            cells.append(["entropy", f"{self.stats.entropy:.4f}", ""])
            details.append(Table(["", f"{digit_name(self.radix)}s/symbol", "variance"], cells, "lrr"))
        return [
            Heading(f"Code of {counted(len(self._words), 'codeword')}, radix {self.radix}"),
            *([Paragraph(self.notes[0], self.notes[1:TERMINAL_ROWS])] if self.notes else []),
            Paragraph(verdicts[0], verdicts[1:]),
            self._table(top),
            *details,
        ]

    def pictures(self) -> list[Picture]:
        if not (self.stats and self.huffman_stats):
            return []
        return [charts.bounds(self.huffman_stats, "symbol", {"this code": self.stats.average_length}, radix=self.radix)]

    def _table(self, top: int | None) -> Table:
        cells = []
        for record in self._records(labels(self.symbols[:top])):
            name, word = shorten(record["symbol"], LABEL_LENGTH), shorten(record["codeword"], _SHOWN_DIGITS)
            cells.append([name, word, str(record["length"])])
            if self._weights is not None:
                cells[-1] += [f"{record['probability']:.6f}", str(record["huffman_length"])]
        header = ["symbol", "codeword", "length"] + ["p", "Huffman length"] * (self._weights is not None)
        return Table(header, cells, "mmrrr"[: len(header)], left_out(len(self._words) - len(cells)))

    def _kraft_verdict(self) -> str:
        total = self.kraft_sum
        if total == 1:
            return "Kraft sum 1: these lengths leave no room for another codeword."
        figure = f"{total} = " * (1 < total.denominator < _SHORT_DENOMINATOR) + f"{float(total):.6g}"
        if total < 1:
            return f"Kraft sum {figure}: below 1, so these lengths leave room for another codeword."
        return f"Kraft sum {figure}: above 1, so no code with these lengths is uniquely decodable."

    def _prefix_verdict(self) -> str:
        if self._prefix is None:
            return "Prefix-free: no codeword begins another."
        short, long = (shorten(self._words[i], _SHOWN_DIGITS) for i in self._prefix)
        return f"Not prefix-free: {short} " + ("occurs twice." if short == long else f"begins {long}.")

    def _decoding_verdict(self) -> str:
        if self._parses is None:
            return "Uniquely decodable: no string has two parses."
        spelled = ["|".join(self._words[i] for i in parse) for parse in self._parses]
        if spelled[0] == spelled[1]:
            spelled = [f"symbol {name}" for name in labels(self.symbols[parse[0]] for parse in self._parses)]
        text, first, second = (shorten(each, _SHOWN_DIGITS) for each in (self.ambiguity or "", *spelled))
        return f"Not uniquely decodable: {text} is both {first} and {second}."

    def _optimality_verdict(self, own: CodeStats, huffman: CodeStats) -> str:
        if self.is_optimal:
            return "Optimal: it is as short on average as a Huffman code."
        if not self.is_uniquely_decodable:
            return "Not optimal: only a uniquely decodable code can be."
        excess = own.average_length - huffman.average_length
        return f"Not optimal: a Huffman code saves {excess:.4g} {digit_name(self.radix)}s a symbol."
