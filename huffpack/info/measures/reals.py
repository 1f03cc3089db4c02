"""Reads and checks arrays of real numbers."""

from collections.abc import Iterator, ValuesView
from typing import Any

import numpy as np

from huffpack.info.counting.numbering import Array, is_masked


def real_array(given: Any, name: str) -> Array:
    """Numbers in any container, as float64. Masked ones become NaN."""
    if isinstance(given, Iterator | ValuesView):
        given = list(given)
    values = np.asarray(given)
    if values.dtype.kind in "cmMSU":
        raise TypeError(f"{name} must be real numbers, not of type {values.dtype}")
    values = values.astype(np.float64, copy=False)
    return np.where(np.ma.getmaskarray(given), np.nan, values) if is_masked(given) else values


def refuse_first(values: Array, faulty: Array, what: str, rule: str) -> None:
    """Raises a ValueError that names the first faulty value, if there is one."""
    if faulty.any():
        index = np.unravel_index(faulty.argmax(), faulty.shape)
        where = f" at index {', '.join(map(str, index))}" if index else ""
        raise ValueError(f"{what}{where} is {values[index]}; {rule}")
