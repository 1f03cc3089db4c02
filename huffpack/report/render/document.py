"""What a report says, apart from where it is shown: a list of blocks that become terminal text or HTML.

Blocks hold raw text. Escaping happens here, on the way out and for every cell, so that no report can forget it.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from huffpack.report.render.display import plain, width

TERMINAL_ROWS = 40  # the most rows of a table in a terminal, by default
PAGE_ROWS = 1000  # the most rows of a table on a page

_INDENT = "  "
_GAP = "   "


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    """Sentences or figures, each on a line of its own."""

    text: str
    more: Sequence[str] = ()


class Drawing(NamedTuple):
    """Lines that need a fixed-width font."""

    lines: Sequence[str]


class Table(NamedTuple):
    """`align` has a letter for each column: l for words, r for numbers, and m for symbols and codewords."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    notes: Sequence[str] = ()


Block = Heading | Paragraph | Drawing | Table


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def to_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join("\n".join(line.rstrip() for line in _text_lines(block)) for block in blocks)


def _text_lines(block: Block) -> list[str]:
    match block:
        case Heading():
            return [plain(block.text)]
        case Paragraph():
            lines = [block.text, *block.more]
        case Drawing():
            lines = list(block.lines)
        case Table():
            lines = [*_aligned(block), *block.notes]
    return [_INDENT + plain(line) for line in lines]


def _aligned(table: Table) -> list[str]:
    columns = []
    for raw_cells, align in zip(zip(table.header, *table.rows, strict=True), table.align, strict=True):
        cells = [plain(cell) for cell in raw_cells]
        room = max(map(width, cells))
        pad = str.rjust if align == "r" else str.ljust
        columns.append([pad(cell, room - width(cell) + len(cell)) for cell in cells])
    return [_GAP.join(row) for row in zip(*columns, strict=True)]


# Inline, because notebooks drop style sheets. `pre` keeps the spaces of a symbol.
_CELL_STYLE = {
    "l": "text-align:left",
    "r": "text-align:right;white-space:nowrap",
    "m": "text-align:left;font-family:monospace;white-space:pre",
}


def html_text(text: str) -> str:
    import html  # late, since a report in a terminal does not need it

    return html.escape(plain(text))


def to_html(blocks: Iterable[Block]) -> str:
    """A fragment for a page or a notebook. Its classes tell MathJax 2 and 3 to leave the text alone."""
    body = "\n".join(map(_html_block, blocks))
    return f'<div class="huffpack tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def _html_block(block: Block) -> str:
    match block:
        case Heading():
            return f"<h3>{html_text(block.text)}</h3>"
        case Paragraph():
            return _html_lines([block.text, *block.more])
        case Drawing():
            return "<pre>" + "\n".join(map(_html_drawing_line, block.lines)) + "</pre>"
        case Table():
            head = _html_row("th", block.header, block.align.replace("m", "l"))
            body = "\n".join(_html_row("td", row, block.align) for row in block.rows)
            table = f'<div class="table"><table>\n<thead>{head}</thead>\n<tbody>\n{body}\n</tbody></table></div>'
            return table + (_html_lines(block.notes) if block.notes else "")


def _html_drawing_line(line: str) -> str:
    """A right-to-left symbol would pull the numbers after it to its left, so its part of the line is isolated."""
    if not any(unicodedata.bidirectional(char) in ("R", "AL") for char in line):
        return html_text(line)
    return _GAP.join(f'<bdi dir="ltr">{html_text(part)}</bdi>' if part else "" for part in line.split(_GAP))


def _html_lines(lines: Sequence[str]) -> str:
    return "<p>" + "<br>".join(map(html_text, filter(None, lines))) + "</p>"


def _html_row(tag: str, cells: Sequence[str], align: str) -> str:
    pairs = zip(cells, align, strict=True)
    return "<tr>" + "".join(f'<{tag} style="{_CELL_STYLE[a]}">{html_text(cell)}</{tag}>' for cell, a in pairs) + "</tr>"
