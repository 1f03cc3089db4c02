"""The C interface, called without a context.

Python's calls share a workspace that only grows, where ASan cannot see an overrun. These get a new one of just the size
that the block asks for, and with none of the bytes that an earlier call left.
"""

import ctypes
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_void_p, py_object

import numpy as np

from huffpack.core.native import API
from tests.fuzz.support import REFUSED, exact


class Table(ctypes.Structure):
    _fields_ = (
        ("version", c_uint),
        ("new_context", c_void_p),
        ("free_context", c_void_p),
        ("compress_bound", CFUNCTYPE(c_size_t, c_size_t)),
        ("compress", CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_int, c_void_p, c_size_t, POINTER(c_size_t))),
        ("decompressed_size", c_void_p),
        ("decompress", CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t, POINTER(c_size_t))),
    )


_open_capsule = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
TABLE = Table.from_address(_open_capsule(API, b"huffpack.core.native.API"))


def _call(function, data, capacity, *options):
    source, target, written = exact(data).obj, np.empty(capacity, np.uint8), c_size_t()
    status = function(None, source.ctypes.data, len(source), *options, target.ctypes.data, capacity, byref(written))
    return REFUSED if status else target[: written.value].tobytes()


def compress(data, order):
    return _call(TABLE.compress, data, TABLE.compress_bound(len(data)), order)


def decompress(archive, capacity):
    return _call(TABLE.decompress, archive, capacity)
