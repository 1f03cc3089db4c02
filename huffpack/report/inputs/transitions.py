"""Reads the transitions of a Markov source from a file: a square table, a list of steps, or JSON."""

import json
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction

from huffpack.report.inputs.numbers import is_number, read_column
from huffpack.report.inputs.rows import DELIMITERS, TOTAL, Row, read_rows, row_note
from huffpack.report.inputs.sources import PathOrFile, lines_of, open_table
from huffpack.report.inputs.weights import DecimalMark, decimal_marks
from huffpack.report.inputs.weighttable import WeightTable
from huffpack.report.render.display import shorten
from huffpack.report.render.document import counted

Step = tuple[int, str, str, str]  # the line (0 for none), the states from and to, and the probability as written

_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
_NESTED_LISTS = re.compile(r"\s*\[\s*\[")  # as JSON, Python and numpy write them
_INNER_LIST = re.compile(r"\[([^\[\]]*)\]")
_MAX_HEADINGS = 10  # rows in which a header of numbers is looked for
_NO_STEP = ("", "-", "–", "—")


class TransitionTable(dict[str, WeightTable]):
    """For each state, the exact weights of the next. `notes` names the rows of the file that were left out."""

    notes: tuple[str, ...] = ()


def load_transitions(
    source: PathOrFile, *, decimal: DecimalMark | None = None, encoding: str | None = None
) -> TransitionTable:
    """What `MarkovSource` takes, from a path or a binary file. Rows are the states that the chain comes from.

    A square table may name its states above the columns, before the rows, or both; otherwise they are 0, 1, 2 ...
    A list has the three columns from, to and probability. JSON is an object of objects, or a list of lists.
    """
    notes: list[str] = []
    with open_table(source, encoding, "a table of transitions") as text:
        if _JSON_OBJECT.match(text):
            steps, delimiter = _read_json(text), ""
        elif _NESTED_LISTS.match(text):
            rows = [Row(0, re.findall(r'[^\s,"]+', inner)) for inner in _INNER_LIST.findall(text)]
            steps, delimiter = _read_square(rows, [], notes), ""
        else:
            has_decimal_commas = decimal == "comma" and '"' not in text
            found, delimiter = read_rows(lines_of(text), DELIMITERS.replace(",", "" if has_decimal_commas else ","))
            steps = _read_rows(found, notes)
        table = _collect(steps, decimal, delimiter)
    table.notes = tuple(notes)
    return table


def _read_json(text: str) -> list[Step]:
    try:  # An object is a tuple of its members, which keeps repeated keys, and numbers stay as written.
        rows = json.loads(text, object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"invalid JSON: {error}") from None
    for state, row in rows:
        if not (isinstance(row, tuple) and row):
            raise ValueError(f"{shorten(state, 40)!r} needs an object with the probability of each next state")
    return [(0, state, following, str(weight)) for state, row in rows for following, weight in row]


def _read_rows(found: Iterable[Row], notes: list[str]) -> list[Step]:
    rows: list[Row] = []
    for row in found:
        filled = row.filled()
        if (filled[0].startswith("#") and filled[0] != "#") or (len(filled) == 1 and not is_number(filled[0])):
            notes.append(row_note(row, "remark" if rows else "title"))
        elif any(cell.strip("-:|") for cell in filled):  # not the rule under a header
            rows.append(Row(row.line, [cell.strip() for cell in row.cells]))
    if not any(is_number(cell) for row in rows for cell in row.cells):
        raise ValueError("there are no transitions: " + ("no row has a number" if rows or notes else "it is empty"))
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)  # empty columns on the left
    rows = [Row(row.line, row.cells[margin:]) for row in rows]
    last = rows[-1]
    records = [row for row in rows if any(map(is_number, row.cells))]
    is_headed = any(_starts_with(row, "from", "to") and not _is_cell(row.cell(2)) for row in rows[:_MAX_HEADINGS])
    states = {row.cell(0) for row in records if not _is_cell(row.cell(0))}
    if is_headed or any(row.cell(1) in states for row in records):
        return _read_list(rows, notes)
    if TOTAL.fullmatch(name := last.cell(0)):
        raise ValueError(f"line {last.line}: {name!r} looks like a total, but may be a state; remove or rename it")
    start = _first_of_matrix(rows)
    return _read_square(rows[start:], rows[:start], notes)


def _starts_with(row: Row, *names: str) -> bool:
    return tuple(cell.lower() for cell in row.cells[: len(names)]) == names


def _is_cell(text: str) -> bool:
    return text in _NO_STEP or is_number(text)


def _read_list(rows: list[Row], notes: list[str]) -> list[Step]:
    """Columns after the third, such as the codewords that --csv saves, are left out."""
    start = next((i for i, row in enumerate(rows) if is_number(row.cell(2))), 0)
    notes += [row_note(row, "header" if row is rows[start - 1] else "title") for row in rows[:start]]
    header = rows[start - 1] if start else Row(0, [])
    for row in rows[start:]:
        if row.width() > max(3, header.width()):
            raise ValueError(f"line {row.line} has too many cells; put a number with a decimal comma in quotes")
    source, target = (1, 0) if _starts_with(header, "to", "from") else (0, 1)
    return [(row.line, row.cell(source), row.cell(target), row.cell(2)) for row in rows[start:]]


def _first_of_matrix(rows: list[Row]) -> int:
    """Where the matrix starts, below any titles and its header."""
    for i, row in enumerate(rows[:_MAX_HEADINGS]):  # a header of numbers is known by the rows that it names
        names, below = row.filled(), {other.cell(0) for other in rows[i + 1 :]}
        has_corner = not is_number(row.cell(0)) or len(row.cells) < len(rows[-1].cells)
        if has_corner and len(below) > 1 and below in (set(names), set(names[1:])):
            return i + 1
    return max((i + 1 for i, row in enumerate(rows[:-1]) if not any(map(is_number, row.cells))), default=0)


def _read_square(body: list[Row], above: list[Row], notes: list[str]) -> list[Step]:
    size = len(body)
    header = above[-1] if above and len(above[-1].filled()) in (size, size + 1) else None
    notes += [row_note(row, "header" if row is header else "title") for row in above]
    columns = header.filled()[-size:] if header else []
    firsts = [row.cell(0) for row in body]
    has_labels = not any(map(is_number, firsts)) and not all(map(_is_cell, firsts))
    has_labels |= set(firsts) == set(columns) and any(len(row.cells) > size for row in body)
    for row in body:
        if not row.width() <= size + has_labels <= len(row.cells):
            raise ValueError(
                f"line {row.line}: "
                * bool(row.line)
                + f"the table must be square, but has {counted(size, 'row')} and {row.width() - has_labels} cells in "
                'one of them; if commas are decimal marks, give `decimal="comma"`'
            )
    states = firsts if has_labels else columns or list(map(str, range(size)))
    if columns and set(columns) != set(states):
        unknown = min(set(columns) ^ set(states))
        raise ValueError(f"{shorten(unknown, 40)!r} must name both a row and a column")
    return [
        (row.line, state, following, "0" if text in _NO_STEP else text)
        for state, row in zip(states, body, strict=True)
        for following, text in zip(columns or states, row.cells[has_labels:], strict=False)
    ]


def _collect(steps: Sequence[Step], decimal: str | None, delimiter: str) -> TransitionTable:
    def blame(i: int, problem: str) -> ValueError:
        line, state, following, text = steps[i]
        step = f"the step from {shorten(state, 40)!r} to {shorten(following, 40)!r}"
        return ValueError(
            f"line {line}: " * bool(line) + f"{shorten(text, 40)!r} for " * bool(text) + f"{step} {problem}"
        )

    texts = [step[3] for step in steps]
    values, scale = read_column(texts, decimal_marks(texts, decimal, delimiter), blame)
    rows: dict[str, dict[str, int | Fraction]] = {}
    for i, ((_, state, following, _), value) in enumerate(zip(steps, values, strict=True)):
        if following in rows.setdefault(state, {}):
            raise blame(i, "is given twice")
        rows[state][following] = value
    return TransitionTable({state: WeightTable(row, scale=scale) for state, row in rows.items()})
