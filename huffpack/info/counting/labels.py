"""What the labels of pandas objects mean: which items belong together, and whether a frame is a table of weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from huffpack.info.counting.numbering import Array, is_frame

MARGIN_NAMES = ("all", "total", "totals", "sum", "grand total")
MARGIN_TOLERANCE = 0.02  # relative; the shares in a printed table are rounded

_BY_POSITION = "to pair them by position, give .to_numpy() of each"


def is_labelled(given: Any) -> bool:
    """Whether it is a pandas Series or DataFrame, without importing pandas."""
    return hasattr(given, "iloc") and hasattr(given, "axes")


def paired_by_label(given: Sequence[Any], axis: int = 0) -> list[Any]:
    """The same objects, with those from pandas in one order along an axis.

    As in `pandas.crosstab`, labels that the shortest lacks are left out. Labels that merely overlap are refused: they
    come from a shifted slice or a fresh index, where the caller most likely means positions.
    """
    labels = {i: each.axes[axis] for i, each in enumerate(given) if is_labelled(each) and each.ndim > axis}
    paired = list(given)
    if len(labels) < 2 or all(labels[min(labels)].equals(own) for own in labels.values()):
        return paired
    _refuse_repeats(*labels.values())
    shortest = min(labels.values(), key=len)
    for i, own in labels.items():
        places = own.get_indexer(shortest)
        if (places < 0).any():
            raise ValueError(
                f"pandas objects pair by label, but one lacks the label {shortest[places < 0].tolist()[0]!r}; "
                f"{_BY_POSITION}, or keep the labels that they share with .align(other, join='inner')"
            )
        paired[i] = given[i].take(places, axis=axis)
    return paired


def on_all_labels(p: Any, q: Any) -> tuple[Any, Any]:
    """Readies two distributions for comparison. Two DataFrames get each other's labels, with a weight of 0."""
    if is_labelled(p) and is_labelled(q) and p.ndim == q.ndim:
        for ours, theirs in zip(p.axes, q.axes, strict=True):
            if not ours.equals(theirs):
                _refuse_repeats(ours, theirs)
        if p.ndim == 2:
            refuse_margins(p)
            refuse_margins(q)
            p, q = p.align(q, fill_value=0)
    return p, q


def on_labels_along(p: Any, q: Any, axis: int | tuple[int, ...]) -> tuple[Any, Any]:
    """Readies a DataFrame of distributions along an axis, and what it is compared with. Their order stays the frame's.

    The other may be a DataFrame, or one distribution as a Series or a mapping. An array pairs by position.
    """
    if not (is_labelled(p) and p.ndim == 2):
        q, p = on_labels_along(q, p, axis)
        return p, q
    summed = set(np.arange(2)[np.array(axis)].flat)
    if len(summed) != 1 or not (is_labelled(q) or isinstance(q, Mapping)):
        return on_all_labels(p, q)
    (along,) = map(int, summed)
    refuse_margins(p)
    if isinstance(q, Mapping):
        import pandas

        q = pandas.Series(dict(q))
    if q.ndim == 1:
        q = q.to_frame() if along == 0 else q.to_frame().T
    else:
        refuse_margins(q)
        if p.shape[1 - along] != q.shape[1 - along]:
            raise ValueError(f"p and q must hold as many distributions, but have shapes {p.shape} and {q.shape}")
        p, q = paired_by_label([p, q], 1 - along)
    if not p.axes[along].equals(q.axes[along]):
        _refuse_repeats(p.axes[along], q.axes[along])
        symbols = p.axes[along].union(q.axes[along], sort=False)
        p, q = (each.reindex(symbols, axis=along, fill_value=0) for each in (p, q))
    return p.to_numpy(), q.to_numpy()


def _refuse_repeats(*axes: Any) -> None:
    for labels in axes:
        if not labels.is_unique:
            repeated = labels[labels.duplicated()].tolist()[0]
            raise ValueError(f"pandas objects pair by label, but the label {repeated!r} repeats; {_BY_POSITION}")


def refuse_observations(given: Any) -> None:
    """A DataFrame of observations would pass for a table of weights."""
    if is_frame(given) and min(given.shape) > 1 and not (is_labelled(given) and _is_table(given)):
        raise TypeError(
            "this DataFrame could hold observations or a table of weights; "
            "give counts(df) to count its rows, or df.to_numpy() for a table"
        )


def _is_table(frame: Any) -> bool:
    """crosstab, pivot_table and unstack name the axis of the columns, and a table that was typed names its rows.

    Observations have numbers or times for row labels, or else rows that outnumber the columns and repeat.
    """
    if any(name is not None for name in frame.columns.names):
        return True
    if frame.index.dtype.kind not in "Ob" or not frame.index.is_unique:
        return False
    return len(frame) <= len(frame.columns) or not frame.duplicated().any()


def refuse_margins(frame: Any) -> None:
    """A row or a column of totals would pass for one more symbol."""
    try:
        cells = frame.to_numpy(np.float64)
    except (TypeError, ValueError):  # the check of the weights names the cell
        return
    rows, columns = (labels.get_level_values(0).tolist() for labels in frame.axes)
    with np.errstate(all="ignore"):
        found = [*_named_margins(rows, cells), *_named_margins(columns, cells.T)]
        # crosstab gives both margins one name, which may be any, and puts them last.
        ends_alike = min(cells.shape) > 2 and isinstance(rows[-1], str) and rows[-1] == columns[-1]
        if ends_alike and _is_total(cells, -1, 1e-9) and _is_total(cells.T, -1, 1e-9):
            found.append(rows[-1])
    if found:
        raise ValueError(
            f"the table has margins: {found[0]!r} looks like the total of the others; "
            "leave them out (margins=False), or give .to_numpy() if it is a symbol"
        )


def _named_margins(labels: list[Any], cells: Array) -> list[str]:
    """Those among the rows. In a normalised crosstab, "All" is a mean and no total, but it is a margin all the same."""
    return [
        label
        for row, label in enumerate(labels)
        if isinstance(label, str)
        and label.strip().lower() in MARGIN_NAMES
        and (_is_total(cells, row, MARGIN_TOLERANCE) or (label == "All" and np.allclose(cells.sum(axis=1), 1)))
        and len(labels) > 1
    ]


def _is_total(cells: Array, row: int, tolerance: float) -> bool:
    return bool(np.allclose(2 * cells[row], cells.sum(axis=0), rtol=tolerance, atol=0))
