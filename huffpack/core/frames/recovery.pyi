from collections.abc import Iterator

from huffpack.core.frames.framemap import Stored

class Gap:
    offset: int
    end: int
    recovered: int
    lost: int | None
    is_foreign: bool

class Recovery:
    def __init__(self, archive: Stored) -> None: ...
    def __iter__(self) -> Iterator[bytes | Gap]: ...
