"""A code, symbol by symbol."""

import heapq
import math
from collections.abc import Mapping, Sequence
from typing import Any

from huffpack.codes.classic import own_weights, rank
from huffpack.codes.code import Code
from huffpack.codes.symbols import ESCAPE
from huffpack.report.inputs.weighttable import unscaled
from huffpack.report.render.display import efficiency_line, labels, shorten, weight_text
from huffpack.report.render.document import Block, Heading, Paragraph, Table, counted, to_html
from huffpack.report.render.symbolrows import LABEL_LENGTH, SymbolRow, row_labels

_NOTEBOOK_ROWS = 300


def symbol_rows(code: Code, limit: int | None = None, scale: int = 1) -> list[SymbolRow]:
    """The `limit` heaviest symbols, or all, of a code that was made from weights multiplied by `scale`."""
    positions, whole, total = rank(code)
    shown = positions[:limit]
    rows = []
    for i, share, weight in zip(shown.tolist(), whole[:limit].tolist(), own_weights(code)[shown].tolist(), strict=True):
        codeword = code._book.bits(i).to01()  # `codewords` would make those of all symbols
        surprisal = math.log2(total) - math.log2(share)
        rows.append(
            SymbolRow(code.symbols[i], unscaled(weight, scale), share / total, surprisal, len(codeword), codeword)
        )
    return rows


def symbol_table(
    rows: Sequence[SymbolRow],
    alphabet_size: int,
    *,
    as_bytes: bool = False,
    weight_name: str = "weight",
    more: Mapping[str, Mapping[Any, str]] | None = None,
) -> Table:
    """`more` has further columns of codewords, by heading and then by symbol."""
    more = more or {}
    cells = [
        [
            label,
            weight_text(row.weight),
            f"{row.probability:.6f}" if row.probability >= 1e-5 else f"{row.probability:.2e}",
            f"{row.surprisal:.3f}",
            str(row.length),
            row.codeword,
            *(column[row.symbol] for column in more.values()),
        ]
        for label, row in zip(row_labels(rows, as_bytes=as_bytes), rows, strict=True)
    ]
    header = ["symbol", weight_name, "p", "−log2 p", "length", "codeword", *more]
    return Table(header, cells, "mrrrrm" + "m" * len(more), _left_out(alphabet_size - len(rows)))


def _left_out(symbols: int) -> list[str]:
    return [f"and {counted(symbols, 'more symbol')}"] if symbols else []


def row_dict(row: SymbolRow, weight_name: str = "weight") -> dict[str, Any]:
    """The row with JSON's types."""
    fields = {weight_name if key == "weight" else key: value for key, value in row._asdict().items()}
    return {**fields, weight_name: json_number(row.weight)}


def row_records(rows: Sequence[SymbolRow], *, as_bytes: bool, weight_name: str = "weight") -> list[dict[str, Any]]:
    """The rows for a spreadsheet, with each symbol's label in full."""
    names = labels((row.symbol for row in rows), as_bytes=as_bytes)
    return [{**row_dict(row, weight_name), "symbol": name} for row, name in zip(rows, names, strict=True)]


def json_number(weight: Any) -> int | float:
    above, below = weight.as_integer_ratio()
    return int(above // below) if below == 1 or above // below >= 2**53 else float(above / below)


def code_html(code: Code) -> str:
    """A code's table, as a fragment of HTML."""
    blocks: list[Block] = [Heading(f"Code of {counted(len(code), 'symbol')}")]
    if code.weights is not None:
        stats = code.stats()
        blocks.append(symbol_table(symbol_rows(code, _NOTEBOOK_ROWS), len(code.weights)))
        figures = (
            f"L = {stats.average_length:.4f}, H = {stats.entropy:.4f}, log2 n = {stats.max_entropy:.4f} bits/symbol"
        )
        escapes = [f"{ESCAPE!r} is {code.codewords[ESCAPE].to01()}"] if code.has_escape else []
        blocks.append(Paragraph(figures, [efficiency_line(stats), *escapes]))
    else:
        codewords = code.codewords
        shortest = heapq.nsmallest(_NOTEBOOK_ROWS, codewords, key=code.lengths.__getitem__)
        cells = [
            [shorten(label, LABEL_LENGTH), str(len(codewords[symbol])), codewords[symbol].to01()]
            for label, symbol in zip(labels(shortest), shortest, strict=True)
        ]
        blocks.append(Table(["symbol", "length", "codeword"], cells, "mrm", _left_out(len(codewords) - len(cells))))
    return to_html(blocks)
