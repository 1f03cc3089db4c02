"""Runs tests on every kernel, and against guard pages."""

import ctypes
import mmap
import sys

import pytest

from huffpack.core.base import kernels

KERNELS = list(dict.fromkeys([*kernels.usable(), "avx512", "avx2", "sse42", "neon", "scalar"]))
PROT_NONE = 0
PAGE_NOACCESS = 1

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


def guarded(data, *, at_end=True):
    """A writable copy of `data` that borders on a page which cannot be touched: at its end, or else at its start."""
    page = mmap.PAGESIZE
    room = -(-len(data) // page) * page
    pages = mmap.mmap(-1, page + room + page)
    for offset in (0, page + room):
        guard = ctypes.byref(ctypes.c_char.from_buffer(pages, offset))
        if sys.platform == "win32":
            before = ctypes.byref(ctypes.c_uint32())
            assert ctypes.windll.kernel32.VirtualProtect(guard, ctypes.c_size_t(page), PAGE_NOACCESS, before)
        else:
            assert ctypes.CDLL(None).mprotect(guard, ctypes.c_size_t(page), PROT_NONE) == 0
    start = page + room - len(data) if at_end else page
    view = memoryview(pages)[start : start + len(data)]
    view[:] = data
    return view
