"""The note that gives an array's type and shape ("The array note" in docs/format-arrays.md)."""

from __future__ import annotations

import json
import math
import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from huffpack.compression.arrays.dtypes import checked_shape, parse_type_string
from huffpack.errors import HuffpackError
from huffpack.loading import require

TAG = b"A"
MAX_LENGTH = 1 << 20
MAX_NESTING = 32

_NAMED_TYPE = re.compile(r">?(bfloat16|(float|int|uint|complex|bcomplex)[0-9]{1,2}(_e[0-9]m[0-9][a-z0-9]*)?)")


class ArrayNote(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    fortran: bool
    nbytes: int


def _is_type_string(name: str) -> bool:
    """Stored data states its byte order: "=" or none would mean that of whichever machine reads it."""
    return parse_type_string(name)[0] in ("<", ">", "|")


def type_name(dtype: np.dtype[Any]) -> str:
    """The name of a type that has no fields: numpy's type string, or its name in ml_dtypes."""
    if dtype.type.__module__ == "ml_dtypes":
        return ("" if dtype.isnative else ">") + dtype.type.__name__
    if not _is_type_string(dtype.str) or dtype.isbuiltin == 2:
        raise TypeError(f"cannot store the user-defined dtype {dtype}; view the array as unsigned integers")
    return dtype.str


def named_type(name: str) -> np.dtype[Any]:
    """The inverse of type_name(). ValueError or TypeError if there is no such type."""
    if _is_type_string(name):
        return np.dtype(name)
    if not _NAMED_TYPE.fullmatch(name):
        raise ValueError(f"no type is called {name[:40]!r}")
    ml_dtypes = require("ml_dtypes", "ml_dtypes")
    if not hasattr(ml_dtypes, name.lstrip(">")):
        raise ValueError(f"ml_dtypes {ml_dtypes.__version__} has no {name}")
    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name.lstrip(">")))
    return dtype.newbyteorder(">") if name.startswith(">") else dtype


def _describe(dtype: np.dtype[Any], nesting: int = 0) -> object:
    if nesting > MAX_NESTING:
        raise TypeError(f"cannot store a dtype that is nested more than {MAX_NESTING} deep")
    if dtype.subdtype:
        return [_describe(dtype.subdtype[0], nesting + 1), dtype.shape]
    if dtype.names is None or dtype.fields is None:
        return type_name(dtype)
    if dtype.kind != "V":
        raise TypeError(f"cannot store the dtype {dtype}, which is a number and a record at once; view it as either")
    fields = []
    for name in dtype.names:
        field, offset, *title = dtype.fields[name]
        if not all(isinstance(text, str) for text in title):
            raise TypeError(f"cannot store the title of the field {name!r}, which is not a string")
        fields.append([name, _describe(field, nesting + 1), offset, *title])
    return {"fields": fields, "size": dtype.itemsize, "aligned": dtype.isalignedstruct}


def _build(description: object, nesting: int = 0) -> np.dtype[Any]:
    match description if nesting <= MAX_NESTING else None:
        case str(name):
            return named_type(name)
        case [element, shape]:
            return np.dtype((_build(element, nesting + 1), checked_shape(shape)))
        case {"fields": list(fields), "size": int(size), "aligned": bool(aligned), **rest} if not rest:
            names, formats, offsets, titles = zip(*map(_field, fields), strict=True) if fields else ((),) * 4
            formats = tuple(_build(field, nesting + 1) for field in formats)
            parts: Any = {"names": names, "formats": formats, "offsets": offsets, "titles": titles, "itemsize": size}
            dtype: np.dtype[Any] = np.dtype(parts, align=aligned)
            return dtype
    raise ValueError("the type is malformed")


def _field(description: object) -> tuple[str, object, int, str | None]:
    match description:
        case [str(name), element, int(offset)]:
            return name, element, offset, None
        case [str(name), element, int(offset), str(title)]:
            return name, element, offset, title
    raise ValueError("a field is malformed")


def format_note(dtype: np.dtype[Any], shape: tuple[int, ...], fortran: bool) -> bytes:
    """The payload of the note. TypeError for a type that it cannot describe."""
    if dtype.hasobject:
        raise TypeError(
            f"an array of dtype {dtype} holds addresses of objects, not data; convert it to a fixed-size dtype"
        )
    parts = [_describe(dtype), shape, *(["F"] if fortran else [])]
    payload = TAG + json.dumps(parts, separators=(",", ":")).encode("ascii")
    if len(payload) > MAX_LENGTH:
        raise TypeError(f"cannot store a dtype whose description takes more than {MAX_LENGTH:,} bytes")
    return payload


@lru_cache(maxsize=32)
def _parse_note(payload: bytes) -> ArrayNote:
    if len(payload) > MAX_LENGTH:
        raise ValueError("it is too long")
    match json.loads(payload[len(TAG) :].decode("ascii")):
        case [str() | dict() as element, lengths, *order] if order in ([], ["F"]):
            dtype, shape = _build(element), checked_shape(lengths)
            return ArrayNote(dtype, shape, bool(order), math.prod(shape) * dtype.itemsize)
    raise ValueError("it is malformed")


def parse_note(payload: bytes | None) -> ArrayNote:
    """What the payload of a frame's first note says. HuffpackError if it describes no array."""
    if payload is None or not payload.startswith(TAG):
        raise HuffpackError("the data holds bytes, not an array from compress_array(); use decompress()")
    try:
        note = _parse_note(payload)
        # A caller can rename the fields of a dtype in place, so that kind is never shared.
        return note if note.dtype.names is None else _parse_note.__wrapped__(payload)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise HuffpackError(f"the array's header is invalid: {error}") from None
