from collections.abc import Iterator
from typing import Protocol, type_check_only

from huffpack.core.frames.decoding import Scanner

@type_check_only
class Stored(Protocol):
    length: int
    def read(self, offset: int, length: int) -> bytes | memoryview: ...

class Span:
    offset: int
    length: int
    position: int
    size: int
    start: int
    end: int
    is_first: bool
    is_last: bool
    needed_base: str | None

def frames_from_end(archive: Stored, start: int = 0, look_behind: int = ...) -> Iterator[list[Span]]: ...
def measure(archive: Stored) -> tuple[int, int, str | None]: ...
def check_end(archive: Stored) -> bool: ...
def check_indexes(archive: Stored, offset: int) -> None: ...

class FrameMap:
    length: int
    size: int
    needed_base: str | None
    def __init__(self, archive: Stored) -> None: ...
    def extend(self) -> None: ...
    def locate(self, target: int) -> tuple[int, Scanner]: ...
    def prove(self, scanner: Scanner) -> None: ...
