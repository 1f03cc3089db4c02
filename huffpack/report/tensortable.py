"""Entropy against achieved bits, tensor by tensor, and how that is shown."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from huffpack.report.render.display import shorten
from huffpack.report.render.document import Block, Heading, Table, counted
from huffpack.report.render.figures import GREEN, GREY, ORANGE, Picture, drawable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_DRAWN = 24
_MAX_NAME = 100


class TensorRow(NamedTuple):
    """What one tensor holds and takes. An element is a whole bit pattern, so 0.0 and -0.0 differ."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    elements: int  # two for each byte of a 4-bit type; fewer than the shape says if the file is cut
    original_size: int
    compressed_size: int
    entropy: float  # in bits an element, which are taken as independent
    is_upper_bound: bool  # too many values to count: the entropies of an element's parts are added
    is_small_sample: bool  # too few elements to tell the entropy of their source, which is higher
    shares_block: bool  # with its neighbours, so that `compressed_size` is its share of that block

    @property
    def achieved(self) -> float:
        """The bits that an element really takes, tables and block headers included."""
        return 8 * self.compressed_size / self.elements if self.elements else 0.0

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"shape": list(self.shape), "achieved": self.achieved}


def tensor_blocks(rows: Sequence[TensorRow], fault: str | None, owner: str | None = None) -> list[Block]:
    cells = [[shorten(row.name, _MAX_NAME), *_cells(row, " x ".join(map(str, row.shape)) or "scalar")] for row in rows]
    if len(rows) > 1:
        cells.append(["all", *_cells(_total(rows), "")])
    marks = {
        "< at most: the values are too many to count, so the entropies of their parts are added": "is_upper_bound",
        "* too little data: the source's entropy is higher": "is_small_sample",
        "~ its share of a block that it has in common with its neighbours": "shares_block",
    }
    notes = [note for note, flag in marks.items() if any(getattr(row, flag) for row in rows)]
    if any(row.elements and row.achieved < row.entropy for row in rows):
        notes.append("huffpack can beat H, which takes all elements as independent and equally distributed.")
    if fault:
        notes.append(f"Not all is as the header says: {fault}.")
    header, align = ["", "type", "shape", "elements", "H", "huffpack", "bytes", "size"], "lllrrrrr"
    first = 0 if any(row.name for row in rows) else 1  # a lone array has no name
    title = f"{counted(len(rows), 'tensor') if not first else 'The array'}{f' of {owner}' if owner else ''}"
    table = Table(header[first:], [row[first:] for row in cells], align[first:], ["", *notes] if notes else [])
    return [Heading(f"{title}, in bits/element"), table]


def _cells(row: TensorRow, shape: str) -> list[str]:
    cells = [shorten(row.dtype, 24), shorten(shape, 60), f"{row.elements:,}"]
    if not row.elements:
        return [*cells, "", "", "", ""]
    # Marks go in front, so that the digits of a column stay in line.
    return [
        *cells,
        f"{'*' if row.is_small_sample else '<' * row.is_upper_bound}{row.entropy:.3f}",
        f"{'~' * row.shares_block}{row.achieved:.3f}",
        f"{row.compressed_size:,}",
        f"{100 * row.compressed_size / row.original_size:.1f} %",
    ]


def _total(rows: Sequence[TensorRow]) -> TensorRow:
    elements = sum(row.elements for row in rows)
    entropy = math.fsum(row.entropy * row.elements for row in rows) / (elements or 1)
    sizes = sum(row.original_size for row in rows), sum(row.compressed_size for row in rows)
    return TensorRow("", "", (), elements, *sizes, entropy, any(row.is_upper_bound for row in rows), False, False)


def tensor_pictures(rows: Sequence[TensorRow]) -> list[Picture]:
    filled = [row for row in rows if row.elements]
    shown = sorted(filled, key=lambda row: -row.original_size)[:_MAX_DRAWN]

    def draw(axes: Axes) -> None:
        is_bound = any(row.is_upper_bound for row in shown)
        figures = [
            ("H, or its upper bound" if is_bound else "entropy, H", GREEN, [row.entropy for row in shown]),
            ("huffpack", ORANGE, [row.achieved for row in shown]),
            ("uncompressed", GREY, [8 * row.original_size / row.elements for row in shown]),
        ]
        for offset, (label, colour, values) in enumerate(figures, -1):
            bars = axes.barh([i + 0.28 * offset for i in range(len(shown))], values, 0.27, color=colour, label=label)
            axes.bar_label(bars, fmt="%.2f", padding=3, size=7.5)
        axes.set_yticks(range(len(shown)), [drawable(shorten(row.name or row.dtype, 48)) for row in shown])
        axes.set(xlabel="bits/element", ylim=(len(shown) - 0.4, -0.6))
        axes.margins(x=0.12)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    caption = "Entropy against achieved bits" + f", the {_MAX_DRAWN} largest tensors" * (len(filled) > _MAX_DRAWN)
    return [Picture(caption, (9.0, max(2.2, 1 + 0.42 * len(shown))), draw, "tensors")] if shown else []
