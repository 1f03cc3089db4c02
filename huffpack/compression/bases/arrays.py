"""A base that is an array, element for element."""

from __future__ import annotations

from hashlib import sha256
from typing import TYPE_CHECKING, Any

from huffpack.compression.bases.files import TAIL
from huffpack.compression.bases.writing import SMALL_INPUT, Part, write_frame
from huffpack.compression.parallel import encoding_threads
from huffpack.core.base.memory import Output, copy_into
from huffpack.core.frames.encoding import bound

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from huffpack.core.frames.encoding import Encoder

NOTE_ROOM = 1 << 12
"""More than the description of any array takes."""


class ArrayBase:
    """`content` has the bytes of `array`, in the order in which the other array is stored."""

    def __init__(self, array: NDArray[Any], content: memoryview) -> None:
        self.array, self._content = array, content

    def fetch(self, key: int, offset: int, size: int) -> memoryview:
        return self._content[offset : offset + size]

    def describe(self, key: int) -> str:
        digest = sha256(self._content[-TAIL:]).hexdigest()
        return f"an array of {self.array.dtype.name} with shape {self.array.shape} (tail SHA-256 {digest[:12]})"

    def compress(
        self, source: memoryview, alone: Encoder, numbers: tuple[int, int], note: bytes, threads: int | None
    ) -> bytes:
        """One frame of as many bytes as the base has. `numbers` are the width and the mantissa of their elements."""
        output, taken, written = Output(NOTE_ROOM + len(note) + bound(len(source))), 0, 0

        def take(length: int) -> memoryview:
            nonlocal taken
            taken += length
            return source[taken - length : taken]

        def append(blocks: bytes | memoryview) -> None:
            nonlocal written
            copy_into(output, written, blocks)
            written += len(blocks)

        parts, threads = [Part(len(source), alone, 0, 0, *numbers)], encoding_threads(alone, threads, len(source))
        write_frame(take, append, parts, self, self.describe(0), note=note, threads=threads)
        paired = output.finish(written)
        return min(alone.frame(source, note), paired, key=len) if len(source) < SMALL_INPUT else paired
