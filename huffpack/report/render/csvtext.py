"""CSV for spreadsheets, in which users' text never becomes a formula."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from huffpack.report.render.display import plain

# Spreadsheets evaluate a cell that starts so, even in quotes. Text that already has apostrophes there gets one more,
# so that no two cells become alike.
_FORMULA = re.compile(r"'* *[=+\-@＝＋－＠]")


def csv_text(records: Sequence[Mapping[str, Any]]) -> str:
    """A column for each key, and a row for each record. Text is in quotes, and numbers have all their digits."""
    header = list(dict.fromkeys(key for record in records for key in record))
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([map(_cell, header)] if header else [])
    writer.writerows([_cell(record.get(key)) for key in header] for record in records)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if value is None or isinstance(value, int | float):
        return value
    text = plain(str(value))
    return "'" + text if _FORMULA.match(text) else text
