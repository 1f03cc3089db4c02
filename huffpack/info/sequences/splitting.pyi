from typing import Any

from numpy.typing import NDArray

class WordSplitter:
    def __init__(self, numbers: dict[Any, int]) -> None: ...
    def number(self, text: str, out: NDArray[Any]) -> tuple[int, str]: ...
