"""One HTML file that needs nothing else: its style and pictures are inside it, and it has no script."""

import base64
import io
import itertools
from collections.abc import Iterable, Sequence
from importlib import resources

from huffpack.report.render import figures
from huffpack.report.render.document import Block, Heading, Paragraph, html_text, to_html

Section = tuple[Sequence[Block], Sequence[figures.Picture]]

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_WIDE_INCHES = 7
_PIXELS_PER_INCH = 96


def page(sections: Sequence[Section]) -> str:
    """A page of sections, each of which opens with a heading. Pictures stand before a section's second heading."""
    first = sections[0][0][0]
    title = first.text if isinstance(first, Heading) else "report"
    style = resources.files(__package__).joinpath("page.css").read_text("utf-8")
    body = "\n".join(_section(*section) for section in sections)
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{html_text(title)} · huffpack</title>
<style>
{style}</style>
</head>
<body>
{body}
</body>
</html>
"""


def _section(blocks: Sequence[Block], pictures: Sequence[figures.Picture]) -> str:
    starts = [i for i, block in enumerate(blocks) if isinstance(block, Heading)]
    (title, *summary), *details = (blocks[start:stop] for start, stop in itertools.pairwise([*starts, len(blocks)]))
    try:
        gallery = '<div class="pictures">\n' + "\n".join(map(_image, pictures)) + "\n</div>"
    except ImportError as error:
        gallery = to_html([Paragraph(f"This page has no pictures: {error}")])
    parts = [to_html([title]), _side_by_side([block] for block in summary), gallery, _side_by_side(details)]
    return "\n".join(["<section>", *parts, "</section>"])


def _side_by_side(groups: Iterable[Sequence[Block]]) -> str:
    """As many groups stand in a row as there is room for."""
    return "\n".join(['<div class="parts">', *map(to_html, groups), "</div>"])


def _image(picture: figures.Picture) -> str:
    # As an image, an SVG keeps its ids and styles to itself.
    svg = io.BytesIO()
    figures.save([picture], svg, "svg")
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode("ascii")
    kind = "wide" if picture.size[0] > _WIDE_INCHES else "narrow"
    pixels = round(picture.size[0] * _PIXELS_PER_INCH)
    return f'<figure class="{kind}"><img width="{pixels}" alt="{html_text(picture.caption)}" src="{source}"></figure>'
