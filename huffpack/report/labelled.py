"""What `analyze` does with a Series or a DataFrame."""

from functools import partial
from typing import Any

import numpy as np

from huffpack.compression.arrays.ndarrays import compress_array
from huffpack.compression.buffers import compress
from huffpack.info.counting.numbering import is_frame
from huffpack.info.counting.observations import counts
from huffpack.info.sequences.context import context_entropies
from huffpack.report.columns import ColumnsReport, analyze_frame
from huffpack.report.results import Report, build_report


def analyze_labelled(data: Any, text_option: str | None, level: int, order: int) -> Report | ColumnsReport:
    if text_option:
        raise ValueError("the symbols of a Series or a DataFrame are its values; leave out `symbols` and `encoding`")
    if not is_frame(data):
        return _analyze_series(data, level, order)
    if level or order:
        raise ValueError("`level` and `order` are for one sequence; give one column of the DataFrame")
    return analyze_frame(data)


def _analyze_series(series: Any, level: int, order: int) -> Report:
    """Its sizes are those of its array if it has a numpy type, and else those of its text, a value to a line."""
    if isinstance(series.dtype, np.dtype) and not series.dtype.hasobject:
        values = series.to_numpy()
        size, pack = values.nbytes, partial(compress_array, values)
    else:
        text = "\n".join(map(str, [*series.tolist(), ""])).encode(errors="surrogatepass")
        size, pack = len(text), partial(compress, text)
    return build_report(
        counts(series),
        original_size=size,
        compressed_size=len(pack()),
        level=level,
        level_size=len(pack(level=level)) if level else None,
        name=None if series.name is None else str(series.name),
        symbols="elements",
        orders=context_entropies(series, order) if order and len(series) else (),
    )
