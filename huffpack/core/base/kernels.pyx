"""Chooses the vector kernels at import: the fastest that the CPU runs, or the one that HUFFPACK_KERNEL names."""

import os


cdef extern from "kernels.h" nogil:
    const Kernels* hp_usable_kernel(int index)


def usable():
    """The names of the kernels that this CPU can run, fastest first."""
    names = []
    while hp_usable_kernel(len(names)):
        names.append(hp_usable_kernel(len(names)).name.decode())
    return names


def active():
    """The name of the kernel in use."""
    return kernel.name.decode()


def select(name):
    """Switch kernels, for tests and benchmarks. No other thread may be inside huffpack."""
    global kernel
    names = usable()
    if name not in names:
        raise ImportError(f"HUFFPACK_KERNEL is {name!r}, but this CPU can run only: {', '.join(names)}")
    kernel = hp_usable_kernel(names.index(name))[0]
    kernel.prepare()


select(os.environ.get("HUFFPACK_KERNEL") or hp_usable_kernel(0).name.decode())
