from typing import Protocol, type_check_only

from _typeshed import ReadableBuffer, WriteableBuffer

@type_check_only
class Partners(Protocol):
    def fetch(self, key: int, offset: int, size: int) -> memoryview: ...
    def describe(self, key: int) -> str: ...

def write_base_note(description: str) -> bytes: ...
def delta_bound(size: int) -> int: ...
def delta_block_into(
    data: ReadableBuffer,
    partner: ReadableBuffer,
    key: int,
    offset: int,
    width: int,
    mantissa: int,
    position: int,
    out: WriteableBuffer,
) -> int: ...
def missing_base(needed: str | None) -> Exception: ...
