"""How work is cut up and handed to Dask."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, TypeVar

from dask.base import compute
from dask.delayed import delayed
from dask.utils import parse_bytes

T = TypeVar("T")

PART_SIZE = "128 MiB"
MAX_PARTS = 8192
"""Parts grow rather than pass this number for one file. A scheduler's time and memory go with it."""

FAN_IN = 8


def part_bytes(part_size: int | str, total: int = 0) -> int:
    """The bytes for each task, out of `total`."""
    size = parse_bytes(part_size)
    if size <= 0:
        raise ValueError(f"part_size must be positive, not {part_size!r}")
    return max(size, -(-total // MAX_PARTS))


def batched(items: Iterable[T], weight: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """The items in order, in lists that end as soon as they weigh `enough`."""
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += weight(item)
        if total >= enough:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def task(function: Callable[..., object], *inputs: object) -> Any:
    """A call that Dask never mistakes for an earlier one. Bind what is no task with `partial`: inputs are searched."""
    return delayed(function, pure=False)(*inputs)


def run_all(jobs: Iterable[Callable[[], T]], scheduler: Any) -> Sequence[T]:
    results: Sequence[T] = compute(*map(task, jobs), scheduler=scheduler)  # type: ignore[no-untyped-call]
    return results


def run_sum(tasks: list[Any], scheduler: Any) -> Any:
    """The results of one or more tasks, added up in order by the workers."""
    while len(tasks) > 1:
        tasks = [task(_add, *tasks[start : start + FAN_IN]) for start in range(0, len(tasks), FAN_IN)]
    return tasks[0].compute(scheduler=scheduler)


def _add(*terms: Any) -> Any:
    return reduce(operator.add, terms)
