"""Runs tests on every kernel, and against guard pages."""

import ctypes
import mmap
import sys
from contextlib import contextmanager

import pytest

from huffpack.core.base import kernels

KERNELS = list(dict.fromkeys([*kernels.usable(), "avx512", "avx2", "sse42", "neon", "scalar"]))
PROT_NONE = 0
PAGE_NOACCESS, PAGE_READWRITE = 1, 4

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs links, which Windows keeps for administrators")


@pytest.fixture(params=KERNELS)
def kernel(request):
    """Runs the test once on each kernel. Those that this CPU lacks are named as skipped."""
    if request.param not in kernels.usable():
        pytest.skip(f"this CPU cannot run the {request.param} kernel")
    before = kernels.active()
    kernels.select(request.param)
    yield request.param
    kernels.select(before)


def _protect(page, *, is_locked):
    size = ctypes.c_size_t(mmap.PAGESIZE)
    if sys.platform == "win32":
        access = PAGE_NOACCESS if is_locked else PAGE_READWRITE
        assert ctypes.windll.kernel32.VirtualProtect(page, size, access, ctypes.byref(ctypes.c_uint32()))
    else:
        assert ctypes.CDLL(None).mprotect(page, size, PROT_NONE if is_locked else mmap.PROT_READ | mmap.PROT_WRITE) == 0


def guarded(data, *, at_end=True):
    """A writable copy of `data` that borders on a page which cannot be touched: at its end, or else at its start."""
    page = mmap.PAGESIZE
    room = -(-len(data) // page) * page
    pages = mmap.mmap(-1, page + room + page)
    for offset in (0, page + room):
        _protect(ctypes.byref(ctypes.c_char.from_buffer(pages, offset)), is_locked=True)
    start = page + room - len(data) if at_end else page
    view = memoryview(pages)[start : start + len(data)]
    view[:] = data
    return view


@contextmanager
def guarded_bytes(data):
    """The same at the end of a view of `bytes`. Encoders read those in place, whereas they copy what is writable."""
    owner = bytes(len(data) + 2 * mmap.PAGESIZE)
    address = ctypes.cast(owner, ctypes.c_void_p).value
    start = -(address + len(data)) % mmap.PAGESIZE
    ctypes.memmove(address + start, data, len(data))
    guard = ctypes.c_void_p(address + start + len(data))
    _protect(guard, is_locked=True)
    try:
        yield memoryview(owner)[start : start + len(data)]
    finally:
        _protect(guard, is_locked=False)
