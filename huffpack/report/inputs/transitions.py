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

_JSON_OBJECT = re.compile(r'\s*+(?:(?://|#).*+\s*+)*+\{\s*["}]')  # with comments, it is refused as JSON
_NESTED_LISTS = re.compile(r"\s*\[\s*\[")  # as JSON, Python and numpy write them
_INNER_LIST = re.compile(r"\[([^\[\]]*)\]")
_MAX_HEADINGS = 10  # rows in which a header is looked for
_MAX_EXTRA_COLUMNS = 20  # beside those of the states
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$|$)|//")  # but not a spreadsheet's error, such as #DIV/0!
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
    return [
        (0, state, following, "" if weight is None else str(weight)) for state, row in rows for following, weight in row
    ]


def _read_rows(found: Iterable[Row], notes: list[str]) -> list[Step]:
    rows: list[Row] = []
    for row in found:
        first, *others = row.filled()
        if _COMMENT.match(first) or not (others or is_number(first)):
            notes.append(row_note(row, "remark" if rows else "title"))
        elif any(cell.strip("-:| ") for cell in row.cells):  # not the rule under a header
            rows.append(Row(row.line, [cell.strip() for cell in row.cells]))
    if not any(map(_has_number, rows)):
        raise ValueError("there are no transitions: " + ("no row has a number" if rows or notes else "it is empty"))
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)  # empty columns on the left
    rows = [Row(row.line, row.cells[margin:]) for row in rows]
    if TOTAL.fullmatch(name := rows[-1].cell(0)):
        raise ValueError(f"line {rows[-1].line}: {name!r} looks like a total, but may be a state; remove or rename it")
    if (steps := _read_list(rows, notes)) is not None:
        return steps
    start = _first_of_matrix(rows)
    if start:
        rows[start - 1 :] = _in_order(rows[start - 1], rows[start:], notes)
    return _read_square(rows[start:], rows[:start], notes)


def _has_number(row: Row) -> bool:
    return any(map(is_number, row.cells))


def _is_cell(text: str) -> bool:
    return text in _NO_STEP or is_number(text)


def _read_list(rows: list[Row], notes: list[str]) -> list[Step] | None:
    """The steps, if a header has `from` and `to`, or if the first two columns both name states."""
    headings = [[cell.lower() for cell in row.cells] for row in rows[:_MAX_HEADINGS]]
    if start := next((i for i, names in enumerate(headings, 1) if "from" in names and "to" in names), 0):
        source, target = map(headings[start - 1].index, ("from", "to"))
    else:
        source, target, states = 0, 1, {row.cell(0) for row in rows if _has_number(row) and not _is_cell(row.cell(0))}
        if not any(row.cell(1) in states and _has_number(row) for row in rows):
            return None
        start = next(i for i, row in enumerate(rows) if row.cell(0) in states)
    header = rows[start - 1] if start else Row(0, [])
    notes += [row_note(row, "header" if row is header else "title") for row in rows[:start]]
    width = max(3, header.width())
    for row in (row for row in rows[start:] if row.width() > width):
        raise ValueError(f"line {row.line} has too many cells; put a number with a decimal comma in quotes")
    others = [i for i in range(width) if i not in (source, target)]
    weight = next((i for i in others if is_number(rows[-1].cell(i))), others[0])
    notes += [f"the probabilities are those of column {shorten(header.cell(weight), 40)!r}"] * (len(others) > 1)
    return [(row.line, row.cell(source), row.cell(target), row.cell(weight)) for row in rows[start:]]


def _in_order(header: Row, body: list[Row], notes: list[str]) -> list[Row]:
    """If a column holds the names in the header, the rows with that column first, and without remarks or totals.

    The header gets the case of that column.
    """
    names = {cell.casefold() for cell in header.cells}
    columns = [[row.cell(i) for row in body] for i in range(min(len(header.cells), len(body) + _MAX_EXTRA_COLUMNS))]
    naming = (i for i, cells in enumerate(columns) if all(not _is_cell(c) and c.casefold() in names for c in cells))
    if (first := next(naming, None)) is None or any(len(row.cells) > len(columns) for row in body):
        return [header, *body]
    spellings = {state.casefold(): state for state in columns[first]} | {state: state for state in columns[first]}
    kept, states = [first], [""]
    for i, name in enumerate(header.cells[: len(columns)]):
        state = spellings.get(name, spellings.get(name.casefold()))
        if i != first and (state or (any(map(is_number, columns[i])) and not TOTAL.fullmatch(name))):
            kept.append(i)
            states.append(state or name)
        elif i != first and any(columns[i]):
            notes.append(f"the column {shorten(name, 40)!r} is left out")
    return [Row(header.line, states), *(Row(row.line, [row.cell(i) for i in kept]) for row in body)]


def _first_of_matrix(rows: list[Row]) -> int:
    """Where the matrix starts, below any titles and its header."""
    for i, row in enumerate(rows[:_MAX_HEADINGS]):  # a header of numbers is known by the rows that it names
        names, below = row.filled(), {other.cell(0) for other in rows[i + 1 :]}
        has_corner = not is_number(row.cell(0)) or len(row.cells) < len(rows[-1].cells)
        if has_corner and len(below) > 1 and below in (set(names), set(names[1:])):
            return i + 1
    return max((i + 1 for i, row in enumerate(rows[:-1]) if not _has_number(row)), default=0)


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
                f"line {row.line}: " * bool(row.line)
                + f"the table must be square, but has {counted(size, 'row')} and this one has "
                + counted(row.width() - has_labels, "cell")
                + '; if commas are decimal marks, give `decimal="comma"`'
            )
    states = firsts if has_labels else columns or list(map(str, range(size)))
    if columns and set(columns) != set(states):
        unknown = min(set(columns) ^ set(states))
        raise ValueError(f"{shorten(unknown, 40)!r} must name both a row and a column")
    if empty := sum(row.cells[has_labels : has_labels + size].count("") for row in body):
        notes.append(f"{counted(empty, 'empty cell')} taken as 0")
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
    values, scale = read_column(
        texts, decimal_marks(texts, decimal, delimiter), blame, len({step[1] for step in steps})
    )
    rows: dict[str, dict[str, int | Fraction]] = {}
    for i, ((_, state, following, _), value) in enumerate(zip(steps, values, strict=True)):
        if not (state and following):
            raise blame(i, "lacks the name of a state")
        if following in rows.setdefault(state, {}):
            raise blame(i, "is given twice")
        rows[state][following] = value
    return TransitionTable({state: WeightTable(row, scale=scale) for state, row in rows.items()})
