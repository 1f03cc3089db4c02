"""Finds the symbols and weights in JSON: an object, or a list of weights, pairs or records."""

import json
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

from huffpack.report.inputs.rows import Row
from huffpack.report.inputs.table import Entry, read_table

_KEYS_PER_MEMBER = 50  # records become a full table, which must not be far larger than they are


def read_json(text: str, column: str | None, notes: list[str]) -> Iterator[Entry]:
    try:  # An object is a tuple of its members, which keeps repeated keys. Decimals are bytes, the smallest exact form.
        value = json.loads(text, object_pairs_hook=tuple, parse_float=str.encode, parse_int=sys.intern)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"invalid JSON: {error}") from None
    nested = [member for member in value if isinstance(member[1], list | tuple)] if isinstance(value, tuple) else []
    if len(nested) == 1 and len(nested[0][1]) > 1:  # as in {"title": "Letters", "weights": {...}}
        notes.append(f"only the member {nested[0][0][:40]!r} is read")
        value = nested[0][1]
    if isinstance(value, list) and all(isinstance(item, tuple) for item in value):
        keys = list(dict.fromkeys(key for record in value for key, _ in record))
        if len(keys) * len(value) > _KEYS_PER_MEMBER * sum(map(len, value)):
            raise ValueError(f"the records have {len(keys):,} different keys; they need the same ones, as columns")
        records = chain([keys], (map(dict(record).get, keys) for record in value))
        rows = (Row(number, list(map(_cell, record))) for number, record in enumerate(records))
        return read_table((row for row in rows if row.filled() or not row.line), column, notes, keyed=True)
    items = list(reversed(value))  # popped, so that each is freed once it is read
    pairs = (x if isinstance(x := items.pop(), list | tuple) and len(x) == 2 else (i, x) for i in range(len(items)))
    return ((0, _cell(symbol), _cell(weight)) for symbol, weight in pairs)


def _cell(value: Any) -> str:
    if isinstance(value, str | bytes):
        return value if isinstance(value, str) else value.decode()
    return "[...]" if isinstance(value, list | tuple) else "" if value is None else json.dumps(value)
