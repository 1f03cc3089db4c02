from typing import Any

from numpy.typing import NDArray

class CellKeys:
    position: int
    line: int
    short_rows: int
    comments: int
    empty_rows: int
    rows: int
    def __init__(self, high: NDArray[Any], low: NDArray[Any], delimiter: int, line: int) -> None: ...
    def load(self, text: bytes) -> None: ...
    def split(self, stop: int) -> None: ...
