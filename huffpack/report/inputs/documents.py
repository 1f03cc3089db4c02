"""Finds the symbols and weights in JSON: an object, or a list of weights, pairs or records, which may be wrapped."""

import json
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

from huffpack.report.inputs.numbers import is_number
from huffpack.report.inputs.rows import Row
from huffpack.report.inputs.table import Entry, read_table

_KEYS_PER_MEMBER = 50  # records become a full table, which must not be far larger than they are


def _parse(text: str) -> Any:
    """An object is a tuple of its members, which keeps repeated keys. Numbers stay as they were written."""
    decode = json.JSONDecoder(object_pairs_hook=tuple, parse_float=str, parse_int=sys.intern, parse_constant=str).decode
    try:
        try:
            return decode(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return decode("[" + ",\n".join(filter(str.strip, text.split("\n"))) + "]")  # JSON Lines
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}, column {error.colno}: invalid JSON: {error.msg}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else "[...]" if isinstance(value, list | tuple) else json.dumps(value)


def read_json(text: str, column: str | None, notes: list[str]) -> Iterator[Entry]:
    value = _parse(text)
    while isinstance(value, tuple):
        nested = [member for member in value if isinstance(member[1], list | tuple)]
        if len(nested) == len(value) > 1 and all(isinstance(item, list) for _, item in value):
            if len({len(items) for _, items in value}) > 1:
                raise ValueError("the lists in the JSON object differ in length")
            return _read_records([key for key, _ in value], zip(*dict(value).values(), strict=True), column, notes)
        chosen = [member for member in nested if member[0] == column] or nested
        flat = [item for _, item in value if not isinstance(item, list | tuple)]
        if len(chosen) != 1 or (flat and len(chosen[0][1]) < 2) or (flat[1:] and all(map(is_number, map(_cell, flat)))):
            return _members(list(reversed(value)))
        notes += [f"only the member {chosen[0][0][:40]!r} is read"] * (len(value) > 1)
        value = chosen[0][1]
    if not isinstance(value, list):
        raise ValueError('the JSON must be an object such as {"a": 0.5, "b": 0.5}, or a list')
    if value and all(isinstance(item, tuple) for item in value):
        keys = list(dict.fromkeys(key for record in value for key, _ in record))
        if len(keys) * len(value) > _KEYS_PER_MEMBER * sum(map(len, value)):
            raise ValueError(f"the records have {len(keys):,} different keys; they need the same ones, as columns")
        return _read_records(
            keys, ([record.get(key, "") for key in keys] for record in map(dict, value)), column, notes
        )
    pairs = (item if isinstance(item, list) and len(item) == 2 else (str(i), item) for i, item in enumerate(value))
    return ((0, _cell(symbol), _cell(weight)) for symbol, weight in pairs)


def _members(backwards: list[tuple[str, Any]]) -> Iterator[Entry]:
    """Frees each member once it is read."""
    while backwards:
        symbol, weight = backwards.pop()
        yield 0, symbol, _cell(weight)


def _read_records(keys: list[str], records: Iterator[Any], column: str | None, notes: list[str]) -> Iterator[Entry]:
    rows = (Row(number, list(map(_cell, record))) for number, record in enumerate(chain([keys], records)))
    return read_table((row for row in rows if row.filled() or not row.line), column, notes, keyed=True)
