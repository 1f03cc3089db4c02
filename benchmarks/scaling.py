"""Time and peak memory of one job, for showing how they grow with its size."""

import timeit
import tracemalloc
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    peak: int


def cost(job, repeat=2):
    """The best time, and the peak of another run. tracemalloc sees numpy's arrays and the core's tables too."""
    seconds = min(timeit.repeat(job, number=1, repeat=repeat))
    tracemalloc.start()
    try:
        job()
        return Cost(seconds, tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
