"""Reads data once, counting its symbols while the encoder shows what the data really shrink to."""

from __future__ import annotations

import codecs
import operator
import os
import sys
import threading
from collections import Counter
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Protocol, overload

from huffpack.compression.buffers import as_bytes
from huffpack.compression.containers.sniffing import sniff
from huffpack.compression.stored import Archive
from huffpack.compression.writing import BlockCutter, compress_stream
from huffpack.core.frames.encoding import Encoder
from huffpack.info.counting.loops import byte_counts
from huffpack.report.findings import find_numbers
from huffpack.report.inputs.sources import (
    PathOrFile,
    ReadInto,
    check_start,
    decoding,
    file_pieces,
    open_binary,
    reader_of,
    source_name,
)
from huffpack.report.levelsample import LevelSample
from huffpack.report.render.display import UNITS
from huffpack.report.results import Report, build_report

if TYPE_CHECKING:
    from collections.abc import Callable

    from huffpack.compression.containers.layouts import TensorLayout
    from huffpack.info.counting.tally import Counts
    from huffpack.info.sequences.counter import NgramCounter
    from huffpack.report.columns import ColumnsReport

MAX_ORDER = 64

_PIECE = 1 << 20
_CONTEXT_ORDERS = (1, 2)  # that the codec has


class _Frame(Protocol):
    @property
    def columns(self) -> Any: ...


@overload
def analyze(data: _Frame) -> ColumnsReport: ...  # type: ignore[overload-overlap]
@overload
def analyze(
    data: object, *, symbols: str | None = None, level: int = 0, order: int = 0, encoding: str | None = None
) -> Report: ...
def analyze(
    data: Any, *, symbols: str | None = None, level: int = 0, order: int = 0, encoding: str | None = None
) -> Report | ColumnsReport:
    """The entropy, Huffman code and compressed size of a buffer or a text. A str is a text, never a path.

    `symbols` is "bytes", "chars" or "words"; by default, the characters of a text and the bytes of a buffer. A text's
    bytes are its UTF-8. With `order`, the report also has the context entropies H1 to that order, and the
    sizes that compression gives at those orders, up to 2. With `level`, it also has the size at that level.

    An array or a tensor is analysed by its elements, with the size of compress_array(), unless `symbols` is given.
    A pandas Series is analysed by its values. A DataFrame gives a `ColumnsReport`.
    """
    if hasattr(data, "iloc") or hasattr(data, "columns"):
        from huffpack.report.labelled import analyze_labelled

        return analyze_labelled(data, symbols or encoding, operator.index(level), _checked(order))
    if "torch" in sys.modules:
        from huffpack.compression.arrays.frameworks import as_array, is_tensor

        data = as_array(data) if is_tensor(data) else data
    if symbols is None and "numpy" in sys.modules and isinstance(data, sys.modules["numpy"].ndarray):
        from huffpack.report.tensors import analyze_array

        return analyze_array(data, _checked(order), level)
    if isinstance(data, str):
        data, symbols, encoding = data.encode(), symbols or "chars", "utf-8"
    try:
        rest = as_bytes(data)
    except TypeError:
        raise TypeError(
            f"analyze() takes bytes, another buffer or a text, not {type(data).__name__}; "
            "for a file use analyze_file(), and for other symbols, huffpack.report.explain(counts(symbols))"
        ) from None

    def read_into(buffer: memoryview) -> int:
        nonlocal rest
        count = min(len(buffer), len(rest))
        buffer[:count], rest = rest[:count], rest[count:]
        return count

    return _analyze(read_into, len(rest), None, symbols or "bytes", level, order, encoding)


def analyze_file(
    path: PathOrFile,
    *,
    base: PathOrFile | None = None,
    symbols: str = "bytes",
    level: int = 0,
    order: int = 0,
    encoding: str | None = None,
) -> Report:
    """As `analyze`, for a path or a binary file of any size. Memory grows only with the distinct n-grams.

    Characters and words are read as UTF-8, without a byte-order mark, unless `encoding` is given. Words are what
    whitespace separates. Line ends count as they are, so CRLF is two characters. The report on a
    .safetensors or .npy file also has `tensors`, and its sizes are those that the command gives.

    With a `base`, as compress_file() takes it, the report also has `base_size`, and each tensor has `given_base`.
    """
    if base is not None:
        return _analyze_with_base(path, base, symbols, level, order, encoding)
    with open_binary(path) as file:
        layout, read_into = sniff(reader_of(file))
        return _analyze(read_into, None, source_name(path), symbols, level, order, encoding, layout)


def _analyze_with_base(
    path: PathOrFile, base: PathOrFile, symbols: str, level: int, order: int, encoding: str | None
) -> Report:
    from huffpack.compression.bases.files import Base
    from huffpack.compression.bases.streams import find_layout
    from huffpack.report.bases import given_base, rereadable

    name = source_name(path)
    with Base(base) as opened, open_binary(path) as first, rereadable(first) as file, ExitStack() as stack:
        start = file.tell()
        layout, read_into = find_layout(file, reader_of(file), stack)
        report = _analyze(read_into, None, name, symbols, level, order, encoding, layout)
        return given_base(report, Archive(file, start), layout, os.path.basename(name or ""), opened)


def count_file(path: PathOrFile, *, symbols: str = "bytes", encoding: str | None = None) -> Counts:
    """The counts that `analyze_file` would find, without compressing anything."""
    with open_binary(path) as file, decoding(source_name(path), encoding) as codec:
        counter = _SymbolCounter(symbols, 0, codec, lambda text: check_start(text, source_name(path), encoding))
        for piece in file_pieces(file, _PIECE):
            counter.update(piece)
        return counter.finish().counts()


def _checked(order: int) -> int:
    if not 0 <= operator.index(order) <= MAX_ORDER:
        raise ValueError(f"order must be from 0 to {MAX_ORDER}, not {order}")
    return order


def _analyze(
    read_into: ReadInto,
    size: int | None,
    name: str | None,
    symbols: str,
    level: int,
    order: int,
    encoding: str | None,
    layout: TensorLayout | None = None,
) -> Report:
    original_size = compressed_size = 0
    meters = [_SizeMeter(Encoder(context_order)) for context_order in _CONTEXT_ORDERS[: _checked(order)]]
    at_level = _SizeMeter(Encoder(level=level)) if level else None
    sample = LevelSample()
    tensors = None
    if layout:
        from huffpack.report.tensors import TensorMeter

        tensors = TensorMeter(layout)

    def read(buffer: memoryview) -> int:
        nonlocal original_size
        count = read_into(buffer)
        original_size += count
        (at_level or sample).update(buffer[:count])
        if tensors:
            tensors.read(buffer[:count])
        if in_order and count:
            in_order.update(buffer[:count])
            for meter in meters:
                meter.update(buffer[:count])
        return count

    def measure(output: bytes | memoryview) -> None:
        nonlocal compressed_size
        compressed_size += len(output)
        if tensors:
            tensors.write(output)

    with decoding(name, encoding) as codec:
        # Single bytes can be counted in any order, and so by the threads that encode them.
        any_order = symbols == "bytes" and not (order or layout)
        in_order = (
            None if any_order else _SymbolCounter(symbols, order, codec, lambda text: check_start(text, name, encoding))
        )
        tallying = _TallyingEncoder()
        tallying.counts_bytes = any_order
        compress_stream(read, measure, tallying, size=size)
        ngrams = in_order.finish() if in_order else None

    report = build_report(
        ngrams.counts() if ngrams else tallying.histogram,
        original_size=original_size,
        compressed_size=compressed_size,
        name=name,
        symbols=symbols,
        orders=ngrams.estimates() if ngrams else (),
        context_sizes=[meter.finish() for meter in meters],
        level=operator.index(level),
        level_size=at_level.finish() if at_level else None,
        sample=None if at_level else sample,
        numbers=None if layout else tallying.numbers,  # a header tells the types better
    )
    return tensors.added_to(report) if tensors else report


class _SizeMeter:
    """Compresses data in one way as they arrive, and keeps only the length."""

    def __init__(self, plain: Encoder) -> None:
        self._cutter = BlockCutter(plain, None if plain.level else 1)
        self._size = 0

    def _count(self, output: bytes | memoryview) -> None:
        self._size += len(output)

    def update(self, piece: memoryview) -> None:
        self._cutter.write(piece, self._count)

    def finish(self) -> int:
        self._cutter.end_frame(self._count)
        return self._size


class _TallyingEncoder(Encoder):
    """Also counts the numbers in what it encodes, while that is in the cache of the thread's core.

    If `counts_bytes` is set, it counts each value of a byte too.
    """

    def __init__(self) -> None:
        self.counts_bytes = True
        self.histogram = [0] * 256
        self.numbers: Counter[str] = Counter()
        self._lock = threading.Lock()

    def _count(self, data: Any, position: int) -> None:
        more, numbers = byte_counts(data if self.counts_bytes else b""), find_numbers(data, position)
        with self._lock:
            self.histogram = list(map(operator.add, self.histogram, more))
            self.numbers += numbers

    def frame(self, data: Any, note: bytes = b"") -> bytes:
        self._count(data, 0)
        return super().frame(data, note)

    def blocks_into(self, data: Any, position: int, out: Any, opening: Any = b"") -> int:
        length = super().blocks_into(data, position, out, opening)
        self._count(data, position)  # last, since a job that runs out of memory is done again
        return length


class _SymbolCounter:
    """Counts the n-grams of the bytes, characters or words of data that arrive as bytes, in order."""

    def __init__(self, symbols: str, order: int, codec: str, check_first: Callable[[str], None]) -> None:
        from huffpack.info.sequences.counter import NgramCounter  # late, because plain bytes need no numpy

        if symbols not in UNITS:
            raise ValueError(f"symbols must be 'bytes', 'chars' or 'words', not {symbols!r}")
        self._ngrams = NgramCounter(order)
        self._decoder = None if symbols == "bytes" else codecs.getincrementaldecoder(codec)()
        self._check_first: Callable[[str], None] | None = check_first
        self._update_text = self._ngrams.update_words if symbols == "words" else self._ngrams.update

    def update(self, piece: memoryview) -> None:
        if self._decoder:
            text = self._decoder.decode(bytes(piece))
            if self._check_first and text:
                self._check_first(text)
                self._check_first = None
            self._update_text(text)
        else:
            self._ngrams.update(piece)

    def finish(self) -> NgramCounter:
        if self._decoder:
            self._update_text(self._decoder.decode(b"", final=True))
        self._ngrams.restart()
        return self._ngrams
