"""Turns the entries of a safetensors header into Tensors. A header may have hundreds of thousands.

Left as JSON gives them, their dicts and lists would take several times the memory of the result. And the garbage
collector would pass over all the objects of the process, which with torch loaded takes longer than reading the file.
"""

from cpython.object cimport PyObject

from huffpack.compression.arrays.dtypes import checked_shape
from huffpack.compression.containers.layouts import Tensor


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(PyObject*)


cdef inline object untracked(object plain):
    """A tuple of nothing but text, numbers and such tuples is in no cycle, so the collector need not know of it."""
    PyObject_GC_UnTrack(<PyObject*>plain)
    return plain


def condensed(dict entry):
    """An `object_hook`. A well-formed entry becomes a tuple, which JSON itself never gives; other objects stay."""
    try:
        dtype, (start, end) = entry["dtype"], entry["data_offsets"]
        if type(dtype) is str and type(start) is int and type(end) is int and 0 <= <long long>start <= <long long>end:
            return untracked((dtype, untracked(checked_shape(entry["shape"])), start, end))
    except (ValueError, TypeError, KeyError, OverflowError):
        pass
    return entry


def tensors_of(dict entries, header_size, dict types):
    """Of condensed entries, in the order of their bytes. `types` has the bits of each known type, and more."""
    tensors, new_tuple = [], tuple.__new__
    cdef bint is_sorted = True
    last_end = 0
    for name, entry in entries.items():
        if type(entry) is not tuple:
            raise ValueError(f"the entry of the tensor {name[:200]!r} is malformed")
        dtype, shape, start, end = entry
        fields = name, dtype, shape, header_size + start, header_size + end, types[dtype][0] if dtype in types else 0
        tensors.append(untracked(new_tuple(Tensor, fields)))
        is_sorted &= start >= last_end
        last_end = end
    return tensors if is_sorted else sorted(tensors, key=lambda tensor: (tensor.start, tensor.end))
