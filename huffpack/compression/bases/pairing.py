"""Finds the partner of each part of a file: for a tensor by its name, shape and type, and otherwise by its offset."""

from __future__ import annotations

import posixpath
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from huffpack.compression.arrays.dtypes import delta_numbers, element_encoder
from huffpack.compression.bases.files import key_of
from huffpack.compression.bases.writing import Part
from huffpack.compression.containers.sniffing import ZIP_SIGNATURE, sniff

if TYPE_CHECKING:
    from collections.abc import Iterator

    from huffpack.compression.bases.files import Base, BaseFile
    from huffpack.compression.containers.layouts import Tensor, TensorLayout
    from huffpack.core.frames.encoding import Encoder

ENDLESS = 1 << 62

SMALL_TENSOR = 1 << 12
"""Neighbours of one type that are shorter than this share their blocks: a code of their own would cost too much."""


class Partner(NamedTuple):
    file: str  # its name in the base
    start: int


def _identity(layout: TensorLayout, tensor: Tensor, file: str | None) -> object:
    """What partners have in common, whatever container each is in. The array of a .npy file goes by the file's name."""
    return tensor.name or (file,), layout.element_of(tensor), tensor.shape, tensor.end - tensor.start


def _layout_of(file: BaseFile) -> TensorLayout | None:
    if file.read(0, len(ZIP_SIGNATURE)) == ZIP_SIGNATURE:
        from huffpack.compression.containers.zips import zip_layout

        return zip_layout(file)
    offset = 0

    def read_into(buffer: memoryview) -> int:
        nonlocal offset
        count = len(file.read_into(offset, buffer))
        offset += count
        return count

    return sniff(read_into)[0]


class Pairing:
    """The tensors of a base, which are looked for once, however many files are paired with it."""

    def __init__(self, base: Base) -> None:
        self.base = base

    @cached_property
    def _tensors(self) -> dict[object, list[Partner]]:
        found: dict[object, list[Partner]] = {}
        for name in self.base.paths:
            if layout := _layout_of(file := self.base.file(name)):
                for tensor in layout.tensors:
                    if tensor.end <= file.length:
                        found.setdefault(_identity(layout, tensor, name), []).append(Partner(name, tensor.start))
        return found

    def partners(self, layout: TensorLayout, name: str) -> list[Partner | None]:
        """One for each disjoint tensor of the file that has this name.

        Of several, the one in the same file or else the same folder wins: a pipeline's models may share their names.
        """
        own, folder = self.base.counterpart(name), posixpath.dirname(name)

        def distance(partner: Partner) -> tuple[bool, bool]:
            return partner.file != own, posixpath.dirname(partner.file) != folder

        def partner_of(tensor: Tensor) -> Partner | None:
            return min(self._tensors.get(_identity(layout, tensor, own), ()), key=distance, default=None)

        return list(map(partner_of, layout.disjoint()))

    def plan(self, layout: TensorLayout | None, name: str, plain: Encoder) -> tuple[list[Part], set[str]]:
        """The parts of a file of any length, and the files of the base that hold their partners."""
        if layout and layout.tensors:
            partners = self.partners(layout, name)
            parts = _join_small(_tensor_parts(layout, partners, plain))
            rest = partners[-1] if partners else None  # what follows the last tensor goes with what follows its partner
            if rest:
                last = layout.disjoint()[-1]
                rest = Partner(rest.file, rest.start + last.end - last.start)
        else:
            own = self.base.counterpart(name)
            parts, rest = [], None if own is None else Partner(own, 0)
            partners = [rest]
        parts.append(Part(ENDLESS, plain, key_of(rest.file), rest.start) if rest else Part(ENDLESS, plain))
        return parts, {partner.file for partner in partners if partner}


def _tensor_parts(layout: TensorLayout, partners: list[Partner | None], plain: Encoder) -> Iterator[Part]:
    """The bytes before a tensor, such as a header, are paired with as many before its partner."""

    @lru_cache(maxsize=64)
    def alone(element: str, shape: tuple[int, ...]) -> Encoder:
        return plain if plain.order or not element else element_encoder(element, shape, level=plain.level)

    end = 0
    for tensor, partner in zip(layout.disjoint(), partners, strict=True):
        gap, length, element = tensor.start - end, tensor.end - tensor.start, layout.element_of(tensor)
        key, start = (key_of(partner.file), partner.start) if partner else (None, 0)
        if gap:
            yield Part(gap, plain, key, start - gap) if gap <= start else Part(gap, plain)
        shape = tensor.shape if length >= SMALL_TENSOR else ()
        yield Part(length, alone(element, shape), key, start, *delta_numbers(element))
        end = tensor.end


def _join_small(parts: Iterator[Part]) -> list[Part]:
    """Small neighbours of one type share their blocks, if their partners allow it."""
    joined: list[Part] = []
    may_join = False
    for part in parts:
        is_small = part.length < SMALL_TENSOR
        if may_join and is_small and _is_continued(joined[-1], part):
            joined[-1] = joined[-1]._replace(length=joined[-1].length + part.length)
        else:
            joined.append(part)
        may_join = is_small
    return joined


def _is_continued(part: Part, following: Part) -> bool:
    are_unpaired = part.key is None and following.key is None
    return part.alone is following.alone and (are_unpaired or part.is_followed_by(following))
