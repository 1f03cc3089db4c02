"""Writes a codec as one C99 file: its tables, in the frame of codec.c.in."""

import re
from collections.abc import Iterable
from importlib.resources import files
from itertools import accumulate
from string import Template

import numpy as np

from huffpack.codes.builder import canonical_words
from huffpack.codes.messages.storage import MAX_LENGTH, Vocabulary
from huffpack.info.counting.numbering import Array

_PER_LINE = 16
_TYPES = {1 << 8: "unsigned char", 1 << 16: "uint_least16_t", 1 << 32: "uint_least32_t"}  # by their number of values


def write_c(vocabulary: Vocabulary, name: str) -> str:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(f"`name` is {name!r}, but must be a letter, then letters, digits or underscores, in ASCII")
    tokens, lengths, is_text = vocabulary
    tables = {
        "spellings": b"".join(tokens),
        "starts": [0, *accumulate(map(len, tokens))],
        "by_byte": [*(number for number, token in enumerate(tokens) if len(token) == 1), len(tokens)],
        "prefixes": list(_longest_prefixes(tokens)),
        **_code_tables(lengths),
    }
    template = Template(files(__package__).joinpath("codec.c.in").read_text("ascii"))
    return template.substitute(
        {table: _array(f"{name}_{table}", list(values)) for table, values in tables.items()},
        name=name,
        content="UTF-8 text, which neither function validates" if is_text else "any bytes",
        max_length=MAX_LENGTH,
    )


def _code_tables(lengths: Array) -> dict[str, list[int]]:
    """The tables of the Huffman code, which codec.c.in explains."""
    counts, spare_bits = np.bincount(lengths, minlength=MAX_LENGTH + 1), np.arange(MAX_LENGTH, -1, -1)
    limits = np.cumsum(counts << spare_bits)
    return {
        "codewords": (canonical_words(lengths) >> 64 - lengths << 5 | lengths).tolist(),
        "limits": limits.tolist(),
        "shortest": np.searchsorted(limits, np.arange(256) << MAX_LENGTH - 8, "right").tolist(),
        "biases": ((limits >> spare_bits) - np.cumsum(counts)).tolist(),
        "by_codeword": np.argsort(lengths, kind="stable").tolist(),
    }


def _longest_prefixes(tokens: list[bytes]) -> Iterable[int]:
    """For each of the sorted tokens, the number of the longest other token that begins it; for a byte, its own."""
    path: list[int] = []
    for number, token in enumerate(tokens):
        while path and not token.startswith(tokens[path[-1]]):
            path.pop()
        yield path[-1] if path else number
        path.append(number)


def _array(name: str, values: list[int]) -> str:
    kind = next(kind for limit, kind in _TYPES.items() if max(values) < limit)
    rows = (",".join(map(str, values[start : start + _PER_LINE])) for start in range(0, len(values), _PER_LINE))
    return f"static const {kind} {name}[{len(values)}] = {{\n    " + ",\n    ".join(rows) + "\n};"
