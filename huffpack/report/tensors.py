"""Measures tensors as they stream by: the entropy of their elements, and what the encoder makes of them."""

from __future__ import annotations

import dataclasses
import math
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huffpack.compression.arrays.ndarrays import array_encoder
from huffpack.compression.arrays.note import format_note
from huffpack.compression.containers.layouts import Tensor, TensorLayout
from huffpack.compression.walking import block_sizes
from huffpack.compression.writing import compress_stream
from huffpack.core.frames.notes import write_note
from huffpack.errors import HuffpackError
from huffpack.info.counting.observations import counts, window_counts
from huffpack.info.counting.tally import Counts
from huffpack.info.measures.estimates import estimate_without_context
from huffpack.info.sequences.counter import NgramCounter
from huffpack.report.results import Report, build_report
from huffpack.report.tensortable import TensorRow

MAX_DISTINCT = 1 << 18
"""Wide elements are counted whole up to this many values, which covers vocabularies and categories."""

_WIDEST_SPLIT = 64  # bytes; those of a wider element are counted together
_CHUNK = 1 << 22
_BIT = math.log(2)  # in nats


class _Entropy(NamedTuple):
    bits: float = 0.0
    is_upper_bound: bool = False
    is_small_sample: bool = False


class _ElementCounter:
    """Counts the elements of one tensor, from bytes that are cut anywhere, in bounded memory.

    Most 32-bit weights occur once, and counting them would only measure the length of the tensor. So wide elements
    are also counted in parts: the 16 bits that matter most, and each other byte. Their entropies add up to a bound.
    """

    def __init__(self, tensor: Tensor) -> None:
        width = max(tensor.bits // 8, 1)
        self._width = width if width <= _WIDEST_SPLIT else 1
        self._scale = tensor.bits / 8 / self._width if tensor.bits else 1  # counted symbols to an element
        self._whole = Counts() if self._width in (1, 2, 4, 8) else None
        is_float = tensor.dtype.lstrip("<>")[:1] in ("F", "f")
        first = self._width - 2 if is_float != tensor.dtype.startswith(">") else 0
        self._head_columns = slice(first, first + 2)
        self._other_columns = slice(0, first) if first else slice(2, None)
        self._heads = Counts()
        self._others = np.zeros((max(self._width - 2, 0), 256), np.int64)
        self._rest = b""

    def update(self, data: memoryview) -> None:
        joined = memoryview(self._rest + data) if self._rest else data
        length = len(joined) - len(joined) % self._width
        self._rest = bytes(joined[length:])
        if not length:
            return
        table = np.frombuffer(joined[:length], np.uint8).reshape(-1, self._width)
        if self._whole is not None:
            self._whole += _count_rows(table)
            if len(self._whole) > MAX_DISTINCT:
                self._whole = None
        if len(self._others):
            self._heads += _count_rows(table[:, self._head_columns])
            self._others += window_counts(np.ascontiguousarray(table[:, self._other_columns].T), len(table))

    @property
    def is_countable(self) -> bool:
        return self._whole is not None and self._scale == 1

    def entropy(self) -> _Entropy:
        whole = estimate_without_context(self._whole.frequencies, _BIT) if self._whole else None
        if whole and (whole.supported or not self._heads):
            return _Entropy(whole.entropy * self._scale, self._scale > 1, not whole.supported)
        if not self._heads:
            return _Entropy()
        parts = [estimate_without_context(part, _BIT) for part in (self._heads.frequencies, *self._others)]
        return _Entropy(math.fsum(part.entropy for part in parts), True, not all(part.supported for part in parts))


def _count_rows(table: NDArray[np.uint8]) -> Counts:
    return counts(np.ascontiguousarray(table.view(f"u{table.shape[1]}")))


class TensorMeter:
    """Takes a file through `read` and its frame through `write`, each in order. Two threads may call one each."""

    def __init__(self, layout: TensorLayout) -> None:
        self._layout = layout
        self._tensors = layout.disjoint()
        self._entropies: list[_Entropy] = []  # of the tensors that have been read
        self._counter: _ElementCounter | None = None
        self._read = 0
        self.is_countable = True
        """Whether the elements of every tensor were few enough to be counted whole."""
        self._sizes = [0.0] * len(self._tensors)
        self._shared = [False] * len(self._tensors)
        self._written = self._first_unwritten = 0
        self._has_output = False

    def read(self, data: memoryview) -> None:
        start, self._read = self._read, self._read + len(data)
        while len(self._entropies) < len(self._tensors):
            tensor = self._tensors[len(self._entropies)]
            if part := data[max(tensor.start - start, 0) : min(tensor.end - start, len(data))]:
                self._counter = self._counter or _ElementCounter(tensor)
                self._counter.update(part)
            if tensor.end > self._read:
                return
            self._end_tensor()

    def _end_tensor(self) -> None:
        counter, self._counter = self._counter, None
        self._entropies.append(counter.entropy() if counter else _Entropy())
        self.is_countable &= not counter or counter.is_countable

    def write(self, output: bytes | memoryview) -> None:
        """Shares out the length of each block among the tensors in it."""
        opens_frame, self._has_output = not self._has_output, True
        for length, size in block_sizes(output, opens_frame=opens_frame):
            start, end = self._written, self._written + size
            for i in range(self._first_unwritten, len(self._tensors)):
                tensor = self._tensors[i]
                if (overlap := min(tensor.end, end) - max(tensor.start, start)) > 0:
                    self._sizes[i] += length * overlap / size
                    self._shared[i] |= overlap < size
                if tensor.end > end:
                    break
                self._first_unwritten = i + 1
            self._written = end

    def rows(self) -> tuple[TensorRow, ...]:
        """Once all has been read and written."""
        while len(self._entropies) < len(self._tensors):
            self._end_tensor()
        rows = []
        for tensor, entropy, size, shared in zip(
            self._tensors, self._entropies, self._sizes, self._shared, strict=True
        ):
            present = max(min(tensor.end, self._read) - tensor.start, 0)
            elements = 8 * present // (tensor.bits or 8)
            rows.append(
                TensorRow(tensor.name, tensor.dtype, tensor.shape, elements, present, round(size), *entropy, shared)
            )
        return tuple(rows)

    def added_to(self, report: Report) -> Report:
        fault = None
        try:
            self._layout.check(self._read)
        except HuffpackError as error:
            fault = str(error)
        return dataclasses.replace(report, tensors=self.rows(), header_fault=fault)


def analyze_array(array: NDArray[Any], order: int = 0, level: int = 0) -> Report:
    """The report on an array, with the size that compress_array() gives. The array is read a part at a time.

    Its symbols are the elements, if those are numbers or dates of at most MAX_DISTINCT values, and else its bytes.
    """
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError("a masked array would lose its mask; analyse its .data, or its .compressed()")
    array, dtype = np.asarray(array), array.dtype
    fortran = array.flags.f_contiguous and not array.flags.c_contiguous
    note = write_note(format_note(dtype, array.shape, fortran))
    tensor = Tensor("", dtype.str, array.shape, 0, array.nbytes, 8 * dtype.itemsize)
    meter = TensorMeter(TensorLayout(0, [tensor]))
    array = array.T if fortran else array
    level_size = _compressed_size(array, note, level) if level else None
    size = _compressed_size(array, note, 0, meter)
    row = meter.rows()[0]._replace(dtype="record" if dtype.names else str(dtype))
    narrow_float = dtype.type.__module__ == "ml_dtypes" and "complex" not in dtype.name
    by_element = meter.is_countable and (dtype.kind in "biufmM" or narrow_float)
    tally, ngrams = Counts(), NgramCounter(order)
    for chunk in _chunks(array):
        symbols = (chunk.astype(np.float32) if narrow_float else chunk) if by_element else _bytes_of(chunk)
        tally += counts(symbols)
        if order:
            ngrams.update(symbols)
    report = build_report(
        tally,
        original_size=array.nbytes,
        compressed_size=size,
        symbols="elements" if by_element else "bytes",
        orders=ngrams.estimates() if order else (),
        level=operator.index(level),
        level_size=level_size,
    )
    return dataclasses.replace(report, tensors=(row,))


def _compressed_size(array: NDArray[Any], note: bytes, level: int, meter: TensorMeter | None = None) -> int:
    chunks, unread, size = map(_bytes_of, _chunks(array)), memoryview(b""), 0

    def read_into(buffer: memoryview) -> int:
        nonlocal unread
        unread = unread or next(chunks, unread)
        count = min(len(unread), len(buffer))
        buffer[:count], unread = unread[:count], unread[count:]
        if meter:
            meter.read(buffer[:count])
        return count

    def measure(output: bytes | memoryview) -> None:
        nonlocal size
        size += len(output)
        if meter:
            meter.write(output)

    compress_stream(read_into, measure, array_encoder(array.dtype, array.shape, level), note=note, size=array.nbytes)
    return size


def _chunks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """The elements in C order, as flat arrays of about _CHUNK bytes."""
    if not array.nbytes:
        return
    whole = array.view(f"V{array.itemsize}") if array.dtype.names else array  # numpy would skip a record's padding
    flat, step = whole.reshape(-1) if whole.flags.c_contiguous else whole.flat, max(_CHUNK // array.itemsize, 1)
    for start in range(0, array.size, step):
        yield flat[start : start + step]


def _bytes_of(chunk: NDArray[Any]) -> memoryview:
    return np.frombuffer(chunk, np.uint8).data
