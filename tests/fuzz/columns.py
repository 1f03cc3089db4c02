"""`analyze_columns`, and its native splitter against the `csv` module. An input is a byte of options and the text."""

import contextlib
import csv
import io
import re

import numpy as np

from huffpack.report import analyze_columns
from huffpack.report.inputs.cellkeys import CellKeys
from tests.fuzz.support import raised_on_purpose

MAX_SIZE = 6000  # more than the reader holds back for a footer
TOKENS = [*b'" "" , ; | # Total sep=; ``` 1,5 2019 n/a'.split(), *map(str.encode, "\t\n\r \xa0\ufeff\x1a\u0301")]
TEXTS = [
    'name,city,n\nAnn,"Lima, Peru",1\n"Bo ""B""\nBerg", Köln ,2\nLi,Paris\n\n# remark\nTotal,,3\n',
    "\ufeffsep=;\r\nOrders;;\r\n;;\r\nprice;kind;\r\n€;;\r\n1,5;a long kind;\r\n2;b;\r\n",
    "1\t2\n1\t3\n",
    'one\n"Heroes" live\nb\n',
    "a,b\n" + "12345678,x\n" * 400,
]
WIDTH = 4


def seeds():
    yield from (bytes([options]) + text.encode() for text in TEXTS for options in (0, 5))


def check(data):
    options, text = int.from_bytes(data[:1]), data[1:]
    check_splitter(text.replace(b"\r", b"").replace(b"\0", b"") + b"\n")
    try:
        report = analyze_columns(
            io.BytesIO(text), delimiter=(None, ",", ";", "\t")[options & 3], header=(None, 0, 1, 3)[options >> 2 & 3]
        )
    except ValueError as error:
        if not raised_on_purpose(error):
            raise
        return
    assert 0 < report.count <= len(text.splitlines())
    assert all(column.entropy - 1e-9 <= column.average_length <= column.entropy + 1 for column in report.columns)
    assert (report.corrected <= report.mutual_information + 1e-9).all()
    assert str(report)


def check_splitter(text):
    """Where `csv` reads the text, cells have equal keys just if they are equal."""
    keys = np.empty((2, WIDTH, len(text)), np.uint32)
    cells = CellKeys(keys[0], keys[1], ord(","), 1)
    cells.load(text)
    with contextlib.suppress(ValueError):
        cells.split(len(text))
    try:
        rows = list(csv.reader(io.StringIO(text.decode("latin-1")), skipinitialspace=True, strict=True))
    except csv.Error:
        return
    rows = [[cell.strip(" \t") for cell in row] for row in rows]
    if re.search(rb"(?m)^#", text) or any(any(row[WIDTH:]) for row in rows):
        return
    expected = [cell for row in rows if any(row) for cell in (row + [""] * WIDTH)[:WIDTH]]
    found = list(map(tuple, keys[:, :, : cells.rows].T.reshape(-1, 2).tolist()))
    assert cells.position == len(text)
    assert len(set(zip(expected, found, strict=True))) == len(set(expected)) == len(set(found))
