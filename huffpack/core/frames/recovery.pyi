from collections.abc import Iterator

from huffpack.core.frames.framemap import Stored
from huffpack.core.frames.partners import Partners

class Gap:
    offset: int
    end: int
    recovered: int
    lost: int | None
    is_foreign: bool

class Recovery:
    def __init__(self, archive: Stored, base: Partners | None = None) -> None: ...
    def __iter__(self) -> Iterator[bytes | Gap]: ...
