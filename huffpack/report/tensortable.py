"""Entropy against achieved bits, tensor by tensor, and how that is shown."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from huffpack.report.render.display import shorten
from huffpack.report.render.document import Block, Heading, Table, counted
from huffpack.report.render.figures import BLUE, GREEN, GREY, ORANGE, Picture, drawable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_DRAWN = 24
_MAX_NAME = 100


class GivenBase(NamedTuple):
    """What one tensor holds and takes, given a base."""

    is_paired: bool  # if not, its figures are those that it has alone
    entropy: float  # an upper bound on the bits of an element, given its partner
    is_small_sample: bool
    compressed_size: int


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
    given_base: GivenBase | None = None

    @property
    def achieved(self) -> float:
        """The bits that an element really takes, tables and block headers included."""
        return 8 * self.compressed_size / self.elements if self.elements else 0.0

    @property
    def achieved_given_base(self) -> float:
        return (
            8 * self.given_base.compressed_size / self.elements if self.given_base and self.elements else self.achieved
        )

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict() | {"shape": list(self.shape), "achieved": self.achieved}
        del fields["given_base"]
        if given := self.given_base:
            fields |= {f"base_{key}": value for key, value in given._asdict().items()}
            fields["base_achieved"] = self.achieved_given_base
        return fields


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
    if given := [row.given_base for row in rows if row.given_base]:
        header, align = [*header, "H given base", "with base", "bytes", "size"], align + "rrrr"
        notes.append("H given base is an upper bound: that of the deltas, given the exponents of the base.")
        if not all(figures.is_paired for figures in given):
            notes.append("- the base has no tensor of this name, shape and type")
    first = 0 if any(row.name for row in rows) else 1  # a lone array has no name
    title = f"{counted(len(rows), 'tensor') if not first else 'The array'}{f' of {owner}' if owner else ''}"
    table = Table(header[first:], [row[first:] for row in cells], align[first:], ["", *notes] if notes else [])
    return [Heading(f"{title}, in bits/element"), table]


def _cells(row: TensorRow, shape: str) -> list[str]:
    cells = [shorten(row.dtype, 24), shorten(shape, 60), f"{row.elements:,}"]
    if not row.elements:
        return cells + [""] * (8 if row.given_base else 4)
    # Marks go in front, so that the digits of a column stay in line.
    return [
        *cells,
        f"{'*' if row.is_small_sample else '<' * row.is_upper_bound}{row.entropy:.3f}",
        f"{'~' * row.shares_block}{row.achieved:.3f}",
        f"{row.compressed_size:,}",
        f"{100 * row.compressed_size / row.original_size:.1f} %",
        *(_base_cells(row, row.given_base) if row.given_base else ()),
    ]


def _base_cells(row: TensorRow, given: GivenBase) -> list[str]:
    return [
        f"{'*' * given.is_small_sample}{given.entropy:.3f}" if given.is_paired else "-",
        f"{row.achieved_given_base:.3f}",
        f"{given.compressed_size:,}",
        f"{100 * given.compressed_size / row.original_size:.1f} %",
    ]


def _total(rows: Sequence[TensorRow]) -> TensorRow:
    elements = sum(row.elements for row in rows)
    entropy = math.fsum(row.entropy * row.elements for row in rows) / (elements or 1)
    sizes = sum(row.original_size for row in rows), sum(row.compressed_size for row in rows)
    total = TensorRow("", "", (), elements, *sizes, entropy, any(row.is_upper_bound for row in rows), False, False)
    if not (given := [(row.given_base, row.elements) for row in rows if row.given_base]):
        return total
    entropy = math.fsum(figures.entropy * count for figures, count in given) / (elements or 1)
    size = sum(figures.compressed_size for figures, _ in given)
    return total._replace(given_base=GivenBase(True, entropy, False, size))


def tensor_pictures(rows: Sequence[TensorRow]) -> list[Picture]:
    filled = [row for row in rows if row.elements]
    shown = sorted(filled, key=lambda row: -row.original_size)[:_MAX_DRAWN]
    has_base = any(row.given_base for row in shown)

    def draw(axes: Axes) -> None:
        is_bound = any(row.is_upper_bound for row in shown)
        figures = [
            ("H, or its upper bound" if is_bound else "entropy, H", GREEN, [row.entropy for row in shown]),
            ("huffpack", ORANGE, [row.achieved for row in shown]),
            ("uncompressed", GREY, [8 * row.original_size / row.elements for row in shown]),
        ]
        if has_base:
            figures[2:] = [
                ("H given the base, at most", BLUE, [(row.given_base or row).entropy for row in shown]),
                ("huffpack with the base", GREY, [row.achieved_given_base for row in shown]),
            ]
        step = 0.84 / len(figures)
        for number, (label, colour, values) in enumerate(figures):
            places = [i + step * (number - (len(figures) - 1) / 2) for i in range(len(shown))]
            bars = axes.barh(places, values, step - 0.01, color=colour, label=label)
            axes.bar_label(bars, fmt="%.2f", padding=3, size=7.5)
        axes.set_yticks(range(len(shown)), [drawable(shorten(row.name or row.dtype, 48)) for row in shown])
        axes.set(xlabel="bits/element", ylim=(len(shown) - 0.4, -0.6))
        axes.margins(x=0.12)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    caption = "Entropy against achieved bits" + f", the {_MAX_DRAWN} largest tensors" * (len(filled) > _MAX_DRAWN)
    return (
        [Picture(caption, (9.0, max(2.2, 1 + (0.56 if has_base else 0.42) * len(shown))), draw, "tensors")]
        if shown
        else []
    )
