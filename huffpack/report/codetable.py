"""A code, symbol by symbol."""

import heapq
import math
from collections.abc import Callable, Sequence
from typing import Any

from huffpack.codes.classic import Ranking, own_weights, rank
from huffpack.codes.code import Code
from huffpack.codes.symbols import ESCAPE
from huffpack.report.inputs.weighttable import unscaled
from huffpack.report.render.display import efficiency_line, labels, shorten, weight_text
from huffpack.report.render.document import Block, Heading, Paragraph, Table, counted, to_html
from huffpack.report.render.symbolrows import LABEL_LENGTH, SymbolRow, row_labels

_NOTEBOOK_ROWS = 300


def symbol_rows(code: Code, limit: int | None = None) -> list[SymbolRow]:
    """The `limit` heaviest symbols, or all, of a code that was made from weights."""
    # `code.codewords` would make those of all symbols.
    return ranked_rows(code, rank(code), lambda position: code._book.bits(position).to01(), limit)


def ranked_rows(
    code: Code, ranking: Ranking, codeword: Callable[[int], str], limit: int | None, scale: int = 1, radix: int = 2
) -> list[SymbolRow]:
    """As `symbol_rows`, with the codeword for each position. The code's weights were multiplied by `scale`."""
    positions, whole, total = ranking
    shown = positions[:limit]
    rows = []
    for i, share, weight in zip(shown.tolist(), whole[:limit].tolist(), own_weights(code)[shown].tolist(), strict=True):
        digits, surprisal = codeword(i), (math.log2(total) - math.log2(share)) / math.log2(radix)
        rows.append(SymbolRow(code.symbols[i], unscaled(weight, scale), share / total, surprisal, len(digits), digits))
    return rows


def symbol_table(
    rows: Sequence[SymbolRow],
    alphabet_size: int,
    *,
    as_bytes: bool = False,
    weight_name: str = "weight",
    radix: int = 2,
) -> Table:
    cells = [
        [
            label,
            weight_text(row.weight),
            f"{row.probability:.6f}" if row.probability >= 1e-5 else f"{row.probability:.2e}",
            f"{row.surprisal:.3f}",
            str(row.length),
            row.codeword,
        ]
        for label, row in zip(row_labels(rows, as_bytes=as_bytes), rows, strict=True)
    ]
    header = ["symbol", weight_name, "p", f"−log{radix} p", "length", "codeword"]
    return Table(header, cells, "mrrrrm", left_out(alphabet_size - len(rows)))


def left_out(symbols: int) -> list[str]:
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
        blocks.append(Table(["symbol", "length", "codeword"], cells, "mrm", left_out(len(codewords) - len(cells))))
    return to_html(blocks)
