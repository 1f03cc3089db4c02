from collections.abc import Iterator

from huffpack.core.frames.framemap import Stored
from huffpack.core.frames.partners import Partners
from huffpack.errors import BaseError

class Gap:
    offset: int
    end: int
    recovered: int
    lost: int | None
    base_error: BaseError | None
    is_foreign: bool
    is_damaged: bool

class Recovery:
    has_used_base: bool
    def __init__(self, archive: Stored, base: Partners | None = None) -> None: ...
    def __iter__(self) -> Iterator[bytes | Gap]: ...
