"""Reads the names, types and shapes of tensors from the pickle of torch.save, without unpickling it.

The opcodes are only listed, and no object is made. A tensor appears among them as

    NAME  _rebuild_tensor  ( ("storage", TYPE, KEY, DEVICE, LENGTH)  PERSISTENT_ID  OFFSET  SHAPE  ...

A wrong guess here costs size, never correctness.
"""

from __future__ import annotations

import math
import pickletools
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from huffpack.compression.arrays.dtypes import MAX_DIMENSIONS

if TYPE_CHECKING:
    from collections.abc import Iterator

_ELEMENTS = {
    "torch DoubleStorage": ("<f8", 8),
    "torch FloatStorage": ("<f4", 4),
    "torch HalfStorage": ("<f2", 2),
    "torch BFloat16Storage": ("bfloat16", 2),
    "torch LongStorage": ("<i8", 8),
    "torch IntStorage": ("<i4", 4),
    "torch ShortStorage": ("<i2", 2),
    "torch CharStorage": ("|i1", 1),
    "torch BoolStorage": ("|b1", 1),
    "torch ComplexFloatStorage": ("<c8", 8),
    "torch ComplexDoubleStorage": ("<c16", 16),
}
"""With the bytes of each. Any other storage is taken for bytes."""

_MOST_MEMOISED = 1 << 18  # an entry that takes one byte of a pickle takes a hundred of memory
_LONGEST_TEXT = 256  # characters that count. Two bytes can repeat a string, and one more can double it
_ID_FIELDS = 5
_ENDS_OF_TUPLES = {"TUPLE", "TUPLE1", "TUPLE2", "TUPLE3", "EMPTY_TUPLE"}


class Storage(NamedTuple):
    """The bytes behind one or more tensors, as the first of those has them."""

    key: str
    name: str  # the last string before it: its key in the innermost dict
    element: str
    width: int
    shape: tuple[int, ...] = ()

    def shape_for(self, size: int) -> tuple[int, ...]:
        """A tensor may view only a part of its storage, which then counts as flat."""
        return self.shape if math.prod(self.shape) * self.width == size else (size // self.width,)


class _Global(NamedTuple):
    name: str


def _tokens(pickle: bytes) -> Iterator[tuple[str, object]]:
    """Each opcode that matters, with the string, integer or global that it pushes. Memoised values are looked up."""
    memo: dict[object, object] = {}
    value: object = None
    earlier: object = None
    for opcode, argument, _ in pickletools.genops(pickle):
        name = opcode.name
        if name.endswith("PUT") or name == "MEMOIZE":
            if len(memo) < _MOST_MEMOISED:
                memo[len(memo) if argument is None else argument] = value
        elif name == "STACK_GLOBAL":  # its module and its name have passed as strings
            are_texts = isinstance(earlier, str) and isinstance(value, str)
            yield name, (value := _Global(f"{earlier} {value}" if are_texts else ""))
        elif name != "FRAME":
            earlier = value
            value = argument[:_LONGEST_TEXT] if isinstance(argument, str) else argument
            value = _Global(str(value)) if name == "GLOBAL" else value
            value = memo.get(argument) if name.endswith("GET") else value
            yield name, value


def describe_storages(pickle: bytes) -> list[Storage]:
    """In the order of the pickle, for as far as that parses."""
    found: dict[str, Storage] = {}
    recent: deque[object] = deque(maxlen=MAX_DIMENSIONS)
    label, storage = "", None
    with suppress(ValueError, DeprecationWarning):  # the second is for a bad escape, where warnings are errors
        for opcode, value in _tokens(pickle):
            if opcode == "STACK_GLOBAL" and len(recent) >= 2:
                recent.pop()
                recent.pop()
            if opcode == "BINPERSID":
                storage = _storage_of(list(recent)[-_ID_FIELDS:], label)
                recent.clear()
            elif storage and opcode in _ENDS_OF_TUPLES:
                lengths = [length for length in recent if type(length) is int and 0 <= length < 1 << 63]
                found.setdefault(storage.key, storage._replace(shape=tuple(lengths[1:])))
                storage = None
            elif isinstance(value, _Global) and "_rebuild_" in value.name:
                label = next((text for text in reversed(recent) if isinstance(text, str)), label)
            elif value is not None:
                recent.append(value)
    return list(found.values())


def _storage_of(fields: list[object], label: str) -> Storage | None:
    match fields:
        case ["storage", _Global(kind), str(key), _, _]:
            return Storage(key, label, *_ELEMENTS.get(kind, ("|u1", 1)))
    return None
