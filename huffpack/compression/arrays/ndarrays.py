"""Compression of numpy arrays: one frame, whose first block is a note of the type and the shape."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from huffpack.compression.arrays.conversion import exact_array, is_masked
from huffpack.compression.arrays.dtypes import delta_numbers, element_encoder, record_columns
from huffpack.compression.arrays.frameworks import as_tensor, is_tensor, wants_torch, writable_array
from huffpack.compression.arrays.note import ArrayNote, format_note, parse_note, type_name
from huffpack.compression.buffers import (
    ONE_CALL,
    as_bytes,
    compress_with,
    decode_in_parts,
    decompress_into,
    is_one_call,
)
from huffpack.compression.parallel import thread_count
from huffpack.compression.reading import check_size
from huffpack.core.base.memory import overlap
from huffpack.core.frames.decoding import HEAD_SIZE, measure_block, scan_all
from huffpack.core.frames.encoding import FRAME_HEAD
from huffpack.core.frames.notes import BASE_TAG, read_note, write_note
from huffpack.errors import BaseError, HuffpackError

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import EllipsisType

    from _typeshed import ReadableBuffer
    from numpy.typing import ArrayLike, NDArray

    from huffpack.compression.bases.arrays import ArrayBase
    from huffpack.core.frames.encoding import Encoder

SLAB = 256
"""The columns of a transposed array that are copied together: the cache holds a line of each."""

MOST_COLOURS = 4


def compress_array(
    array: ArrayLike, *, base: ArrayLike | None = None, level: int = 0, threads: int | None = None
) -> bytes:
    """Compress an array or a torch tensor of any fixed-size dtype, bit for bit, together with its dtype and shape.

    The method is chosen from the values, block by block; `level` 1 to 9 spends more time on that. `threads=None` uses
    the usable cores on large input. The result does not depend on the threads or on the CPU, and the array is only
    read. A list, a column or a table is a TypeError if making an array of it would change a value.

    `base` is an earlier version of the array, which is needed again to restore it. One of another dtype or shape is
    of no use, and the array is then coded alone.
    """
    if type(array) is not np.ndarray:
        array = exact_array(array)
    flags, dtype = array.flags, array.dtype
    fortran = flags.f_contiguous and not flags.c_contiguous
    # Equal dtypes with fields can still differ, in their alignment flag.
    encoder, note = (_prepare if dtype.names is None else _prepare.__wrapped__)(dtype, array.shape, fortran, level)
    partner = None if base is None else _array_base(base, fortran, threads)
    has_partner = partner is not None and (partner.array.dtype, partner.array.shape) == (dtype, array.shape)
    if fortran:
        array = array.T
    elif not flags.c_contiguous:
        array = _in_c_order(_opaque(array))
    if partner and has_partner:
        numbers = delta_numbers("" if dtype.names else type_name(dtype))
        return partner.compress(_flat(array), encoder, numbers, note, threads)
    if is_one_call(encoder, threads, array.nbytes):
        return encoder.frame(array, note)
    return compress_with(encoder, _flat(array), threads, note)


def decompress_array(
    data: ReadableBuffer,
    *,
    base: ArrayLike | None = None,
    framework: str = "np",
    out: Any = None,
    max_output_size: int | EllipsisType | None = ...,
    threads: int | None = None,
) -> Any:
    """Restore what compress_array() made, as a new, writable array or into `out`, of the same dtype and shape.

    `framework="pt"` gives a torch tensor, and `out` may be one in main memory. `max_output_size` guards a new array as
    it does in decompress(). After an error, `out` holds anything.
    `base` is the array that it was compressed against, if any.
    """
    if out is not None and is_tensor(out):
        decompress_array(data, base=base, out=writable_array(out), threads=threads)
        return out
    if framework != "np" and wants_torch(framework):
        return as_tensor(decompress_array(data, base=base, out=out, max_output_size=max_output_size, threads=threads))
    source = data if type(data) is bytes else as_bytes(data)
    whole = scan_all(source)
    size = whole.size
    note = _note_of(source, size)
    partner = None if base is None else _array_base(base, note.fortran, threads)
    if out is None:
        # What is unchanged takes next to no room in an archive, so the base counts as input too.
        check_size("the array takes", size, max_output_size, len(source) + (partner.array.nbytes if partner else 0))
        target = _allocate(note)
    else:
        _check_out(out, note)
        target = out if (out.flags.f_contiguous if note.fortran else out.flags.c_contiguous) else _allocate(note)
    in_order: Any = target.T if note.fortran else target
    if partner:
        if out is not None and np.shares_memory(out, partner.array):
            raise ValueError("out overlaps the base, which is never written to")
        if overlap(source, _flat(in_order)):
            raise ValueError("out overlaps the compressed data")
        decode_in_parts(memoryview(source), _flat(in_order), thread_count(threads, size), partner)
    elif thread_count(threads, size) == 1 and size <= ONE_CALL and target is not out:
        whole.decode_into(in_order)
    else:
        decompress_into(source, _flat(in_order), threads=threads)
    if out is not None and target is not out:
        _opaque(out)[...] = _opaque(target)
    return target if out is None else out


def _note_of(source: bytes | memoryview, size: int) -> ArrayNote:
    payload = read_note(source, HEAD_SIZE)
    if payload and payload.startswith(BASE_TAG):
        payload = read_note(source, HEAD_SIZE + measure_block(memoryview(source)[HEAD_SIZE:], HEAD_SIZE)[0])
    note = parse_note(payload)
    if note.nbytes != size:
        raise HuffpackError(f"the array's header calls for {note.nbytes:,} bytes, but the data holds {size:,}")
    return note


def _array_base(base: ArrayLike, fortran: bool, threads: int | None) -> ArrayBase:
    """`base` may also be what compress_array() made of it. Its own order in memory makes no difference."""
    from huffpack.compression.bases.arrays import ArrayBase

    if isinstance(base, bytes | bytearray | memoryview) and bytes(base[:HEAD_SIZE]) == FRAME_HEAD:
        try:
            base = decompress_array(base, threads=threads)
        except BaseError as error:
            raise BaseError(f"the base needs a base of its own, so restore it first: {error}") from None
    if isinstance(base, str | os.PathLike):
        raise TypeError("the base of an array is an array, not a path")
    array = base if type(base) is np.ndarray else exact_array(base)
    if array.dtype.hasobject:
        raise TypeError("an array of Python objects cannot be a base")
    return ArrayBase(array, _flat(np.ascontiguousarray(_opaque(array.T if fortran else array))))


def array_encoder(dtype: np.dtype[Any], shape: tuple[int, ...], level: int = 0) -> Encoder:
    """The encoder for a C-order array."""
    if dtype.names is None:
        return element_encoder(type_name(dtype), shape, level=level)
    leaves = set(_leaves(dtype, 0))
    types = {type_name(leaf): leaf.itemsize for leaf, _ in leaves}
    element, fields = record_columns(types, dtype.itemsize, (offset for _, offset in leaves))
    return element_encoder(element, shape, fields=fields, level=level)


def _leaves(dtype: np.dtype[Any], offset: int) -> Iterator[tuple[np.dtype[Any], int]]:
    dtype = dtype.base
    if dtype.fields is None:
        yield dtype, offset
    else:
        for field, start, *_ in dtype.fields.values():
            yield from _leaves(field, offset + start)


@lru_cache(maxsize=64)
def _prepare(dtype: np.dtype[Any], shape: tuple[int, ...], fortran: bool, level: int) -> tuple[Encoder, bytes]:
    note = write_note(format_note(dtype, shape, fortran))
    return array_encoder(dtype, shape[::-1] if fortran else shape, level), note


def _opaque(array: NDArray[Any]) -> NDArray[Any]:
    """A view that numpy copies whole: it would skip the padding between fields."""
    return array.view(f"V{array.itemsize}") if array.dtype.names and array.itemsize else array


def _in_c_order(array: NDArray[Any]) -> NDArray[Any]:
    """A copy. numpy makes it along the last axis, which is slow if that is very short or lies far apart in memory."""
    if array.ndim < 2 or array.size < SLAB * SLAB or abs(array.strides[-1]) <= abs(array.strides[-2]):
        return np.ascontiguousarray(array)
    copy = np.empty(array.shape, array.dtype)
    step = 1 if array.shape[-1] <= MOST_COLOURS else SLAB
    for start in range(0, array.shape[-1], step):
        copy[..., start : start + step] = array[..., start : start + step]
    return copy


def _flat(array: NDArray[Any]) -> memoryview:
    """The bytes of a C-contiguous array. Dates and bfloat16 have no buffer format of their own."""
    return np.frombuffer(array, np.uint8).data if array.nbytes else memoryview(bytearray())


def _allocate(note: ArrayNote) -> NDArray[Any]:
    try:
        return np.ndarray(note.shape, note.dtype, order="F" if note.fortran else "C")
    except ValueError as error:
        raise HuffpackError(f"the array's header is invalid: {error}") from None


def _check_out(out: object, note: ArrayNote) -> None:
    if is_masked(out):
        raise TypeError("out must not be a masked array, whose old mask would hide the new values")
    if not isinstance(out, np.ndarray) or not out.flags.writeable:
        raise TypeError("out must be a writable numpy array")
    if out.dtype != note.dtype or out.shape != note.shape:
        raise ValueError(
            f"the data is an array of {note.dtype} with shape {note.shape}, but out has {out.dtype} and {out.shape}"
        )
