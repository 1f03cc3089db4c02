"""What a base is worth to a file: the entropy of each tensor given its partner, and the size that is achieved."""

from __future__ import annotations

import dataclasses
import math
import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from typing import IO, TYPE_CHECKING

import numpy as np

from huffpack.compression.arrays.dtypes import delta_numbers
from huffpack.compression.bases.pairing import Pairing, Partner
from huffpack.compression.bases.streams import compress_against
from huffpack.compression.stored import Archive
from huffpack.core.deltas.symbols import EXPONENT_SHIFT, delta_symbols
from huffpack.core.frames.encoding import Encoder
from huffpack.fileio.transport import can_seek, is_plain_file
from huffpack.info.counting.observations import counts
from huffpack.info.counting.tally import Counts
from huffpack.info.measures.estimates import Summary, estimate
from huffpack.report.tensors import TensorMeter
from huffpack.report.tensortable import GivenBase

if TYPE_CHECKING:
    from collections.abc import Iterator

    from huffpack.compression.bases.files import Base
    from huffpack.compression.containers.layouts import Tensor, TensorLayout
    from huffpack.report.results import Report
    from huffpack.report.tensortable import TensorRow

_CHUNK = 1 << 20


@contextmanager
def rereadable(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The file, or a copy of its rest if it is a pipe: it is read alone, and then beside its base."""
    with ExitStack() as stack:
        if not (is_plain_file(file) and can_seek(file)):
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, file, _CHUNK)
            file.seek(0)
        yield file


def given_base(report: Report, content: Archive, layout: TensorLayout | None, name: str, base: Base) -> Report:
    """The `report` on the content of the file that has this name, with what the base changes."""
    pairing, meter, size = Pairing(base), TensorMeter(layout) if layout else None, 0

    def measure(output: bytes | memoryview) -> None:
        nonlocal size
        size += len(output)
        if meter:
            meter.write(output)

    compress_against(pairing, name, layout, content.source_at(0), measure, plain=Encoder(), size=content.length)
    rows = []
    if layout and meter:
        columns = report.tensors, meter.rows(), layout.disjoint(), pairing.partners(layout, name)
        for row, achieved, tensor, partner in zip(*columns, strict=True):
            entropy, is_small_sample = row.entropy, row.is_small_sample
            if partner and row.elements:
                numbers = delta_numbers(layout.element_of(tensor))
                entropy, is_small_sample = _conditional_entropy(content, tensor, row, base, partner, numbers)
            given = GivenBase(partner is not None, entropy, is_small_sample, achieved.compressed_size)
            rows.append(row._replace(given_base=given))
    return dataclasses.replace(report, tensors=tuple(rows), base_name=base.label, base_size=size)


def _conditional_entropy(
    content: Archive, tensor: Tensor, row: TensorRow, base: Base, partner: Partner, numbers: tuple[int, int]
) -> tuple[float, bool]:
    """An upper bound on H(element | partner), and whether there are too few elements to trust it.

    It is the entropy of the deltas given the partners' exponents, with their low bits taken for noise; or else the
    entropy alone, which knowing more can never raise.
    """
    symbols, noise = Counts(), 0
    for start in range(0, row.original_size, _CHUNK):
        length = min(row.original_size - start, _CHUNK)
        data, other = (
            content.read(tensor.start + start, length),
            base.file(partner.file).read(partner.start + start, length),
        )
        kept, left_out = delta_symbols(data, other, *numbers)
        symbols, noise = symbols + counts(np.frombuffer(kept, np.uint32)), noise + left_out
    exponents = np.bincount(symbols.symbols >> EXPONENT_SHIFT, symbols.frequencies).astype(np.int64)
    found = estimate(1, Summary.of(symbols.frequencies), Summary.of(exponents), math.log(2))
    bits = (found.entropy * found.samples + noise) / row.elements
    return (bits, bits > 0 and not found.supported) if bits < row.entropy else (row.entropy, row.is_small_sample)
