"""Users' symbols stay text in the terminal, in pictures and on pages."""

import base64
import csv
import dataclasses
import io
import re
import sys
from collections import Counter
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D

from huffpack import Code, analyze
from huffpack.report import Overview, explain, explain_markov, profile
from huffpack.report.render import figures
from huffpack.report.render.display import byte_label, labels, text_label
from huffpack.report.render.document import Table, to_text
from tests.samples import prose, skewed

HOSTILE = [
    "<script>alert(1)</script>",
    "$x$",
    r"$\frac{$",
    "\x1b[2J",
    "\n",
    "\u202e",
    "\ud800",
    '"><b x="',
    "\U0010fffd",
]
WEIGHTS = {symbol: weight for weight, symbol in enumerate(HOSTILE, 1)}
NAME = "<script>\x1b$x$"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def svg_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def results():
    report = dataclasses.replace(analyze("<script> $x$ \x1b[2J $x$", symbols="words", order=1), name=NAME)
    return [
        explain(WEIGHTS, name=NAME),
        report.against(report),
        explain_markov(dict.fromkeys(HOSTILE[:3], dict.fromkeys(HOSTILE[:3], 1)), name=NAME),
        Overview([report, report]),
        dataclasses.replace(profile(prose(3000)), name=NAME),
    ]


def test_labels():
    assert labels(["a", " ", "\n", "\x1b", "", "a b", "\u0301"]) == [
        *("a", "' '", r"'\n'", r"'\x1b'", "''", "a b", r"'\u0301'")
    ]
    assert labels([1, "1", b"1", None]) == ["1", "'1'", "b'1'", "None"]
    assert len(set(map(byte_label, range(256)))) == 256


@given(st.text(max_size=4) | st.text(" '\"\\n\n", max_size=4))
def test_a_label_prints_and_is_no_other_symbols(symbol):
    label = text_label(symbol)
    assert label.isprintable()
    assert label == symbol or text_label(label) != label


def test_wide_and_combining_characters_keep_columns_in_line():
    text = to_text([Table(["s", "n"], [["中", "1"], ["e\u0301", "2"]], "lr")])
    assert text.splitlines() == ["  s    n", "  中   1", "  e\u0301    2"]


def test_a_right_to_left_symbol_keeps_to_its_column():
    assert '<bdi dir="ltr">└1─ שלום</bdi>' in explain({"a": 1, "שלום": 1})._repr_html_()


def test_terminal_and_notebook():
    for result in results():
        assert all(line.isprintable() for line in result.to_text(None).split("\n"))
        page = Page(result._repr_html_())
        assert "table" in page.tags
        assert not page.tags & {"script", "b"}
        assert any(r"<script>\x1b$x$" in text for text in page.texts)


@pytest.mark.parametrize(
    "code",
    [Code.from_weights(WEIGHTS), Code.from_weights(WEIGHTS, escape=True), Code.from_lengths(dict.fromkeys(HOSTILE, 4))],
    ids=["weights", "escape", "lengths"],
)
def test_a_code_in_a_notebook(code):
    page = Page(code._repr_html_())
    assert not page.tags & {"script", "b"}
    assert {HOSTILE[0], "$x$", r"'\n'", code.codewords["$x$"].to01()} <= set(page.texts)


@pytest.mark.parametrize("kind", range(5))
def test_a_page_needs_nothing_else(kind):
    result = results()[kind]
    page = Page(result.to_html().encode().decode())
    assert not page.tags & {"script", "b", "link"}
    assert len(page.links) >= len(result.pictures()) > 0
    for link in page.links:
        prefix, _, content = link.partition(",")
        assert prefix == "data:image/svg+xml;base64"
        assert svg_texts(base64.b64decode(content))


def test_pictures_ignore_formulas_whatever_the_settings():
    svg, png = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context({"text.usetex": True}):
        figures.save(explain(WEIGHTS).pictures()[:1], svg, "svg")
        figure = explain(WEIGHTS).plot("tree", "lengths")
    assert {"$x$", r"$\frac{$", r"'\n'", r"'\x1b[2J'"} <= set(svg_texts(svg.getvalue()))
    figure.savefig(png)  # a missing glyph would warn, and a formula would fail
    assert png.getvalue().startswith(b"\x89PNG")


@pytest.mark.parametrize("size", [1, 5, 74, 256, 300])
def test_the_tree_shows_every_symbol_that_there_is_room_for(size):
    (axes,) = explain({f"s{i}": 1 + i % 17 for i in range(size)}, max_block=1).plot("tree").axes
    texts = [text.get_text() for text in axes.texts]
    folded = [int(text) for text in texts if text.startswith("+")]
    assert sum(text.startswith("s") for text in texts) + sum(folded) == size
    assert bool(folded) == (size > 256)


def test_the_lengths_picture_plots_the_table():
    report = analyze(skewed(20_000))
    (dots,) = report.plot("lengths").axes[0].collections
    assert set(map(tuple, dots.get_offsets().tolist())) == {(round(r.surprisal, 2), r.length) for r in report.rows()}
    with pytest.raises(ValueError, match="no picture 'orders' here; there is bounds, lengths, tree"):
        report.plot("orders")


def test_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"huffpack\[plot\]"):
        analyze(b"abc").plot()
    page = analyze(b"abc").to_html()
    assert "<table>" in page
    assert "huffpack[plot]" in page


def test_plot_draws_on_the_callers_axes():
    whole = Figure()
    panels = whole.subplots(2, 2)
    result = explain(WEIGHTS)
    assert result.plot("lengths", ax=panels[0, 0]) is whole
    assert result.plot(ax=panels[1]) is whole
    titles = [axes.get_title("left") for axes in whole.axes]
    assert titles == ["Each codeword against its ideal length", "", "Huffman tree", "Code length against entropy"]
    whole.savefig(io.BytesIO())
    with pytest.raises(ValueError, match=r"each picture \(tree, bounds\), but has 1"):
        result.plot("tree", "bounds", ax=panels[0, 1])
    with pytest.raises(TypeError, match="not Figure"):
        result.plot(ax=whole)


def test_a_name_is_no_formula_on_the_callers_axes():
    report = dataclasses.replace(analyze(b"abc"), name=r"$\frac{$")
    whole = Overview([report]).plot(ax=Figure().subplots())
    whole.savefig(io.BytesIO())
    assert whole.axes[0].get_yticklabels()[0].get_text() == report.name


def test_the_line_of_the_entropy_crosses_no_figure():
    whole = analyze(bytes(range(64)) * 50 + prose(9000)).plot("bounds")
    whole.draw_without_rendering()
    (axes,) = whole.axes
    assert min(text.get_window_extent().x0 for text in axes.texts) > axes.lines[0].get_window_extent().x1


def test_csv_has_no_formula_and_keeps_symbols_apart():
    symbols = ["=1+1", "'=1+1", "+a", "-", "@x", " =1", "\t=1", "a,b", '"', "a=1"]
    rows = list(csv.DictReader(io.StringIO(explain(dict.fromkeys(symbols, 1)).to_csv())))
    assert {row["symbol"] for row in rows} == {
        *("'=1+1", "''=1+1", "'+a", "'-", "'@x", "'' =1'", r"'\t=1'", "a,b", '"', "a=1")
    }
    assert [float(row["probability"]) for row in rows] == [0.1] * 10
    report = dataclasses.replace(analyze(b"abc"), name="=cmd|x")
    assert Overview([report]).to_csv().splitlines()[1].startswith('"\'=cmd|x",')


@pytest.mark.parametrize(("size", "radix"), [(5, 2), (6, 3), (16, 2), (30, 2), (40, 16), (74, 2), (200, 2), (99, 3)])
def test_edges_carry_their_digits_and_leaves_their_codewords(size, radix):
    result = explain({f"s{i}": 1000 + 37 * i for i in range(size)}, radix=radix, max_block=1)
    texts = Counter(text.get_text() for text in result.plot("tree").axes[0].texts)
    edges = {word[:end] for word in result.codewords.values() for end in range(1, len(word) + 1)}
    assert Counter(edge[-1] for edge in edges) <= texts
    parts = {part.strip("()") for text in texts for part in text.split()}
    assert set(result.codewords.values()) <= parts
    assert size > 80 or {"1,000", "1,037"} <= parts  # a wheel has no room for weights


def outline(text):
    """The corners of a text, which may be turned."""
    turn, box = text.get_rotation(), text.get_window_extent()
    text.set_rotation(0)
    level = text.get_window_extent()
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * level.size / 2
    return Outline(Affine2D().rotate_deg(turn).translate(*box.corners().mean(axis=0)).transform(corners))


@pytest.mark.parametrize("size", [6, 16, 74, 256])
@pytest.mark.parametrize("name", ["tree", "lengths"])
def test_no_labels_collide(name, size):
    whole = explain({i: 1 + 5000 // (1 + i) for i in range(size)}, as_bytes=True, max_block=1).plot(name)
    whole.draw_without_rendering()
    outlines = list(map(outline, whole.axes[0].texts))
    assert len(outlines) >= 4
    centres = np.array([each.vertices[:4].mean(axis=0) for each in outlines])
    near = np.argwhere(np.triu(np.linalg.norm(centres[:, None] - centres, axis=2) < 100, 1))
    assert not [(a, b) for a, b in near if outlines[a].intersects_path(outlines[b])]


def test_dot_has_the_tree_and_keeps_symbols_text():
    result = explain({**WEIGHTS, "&lt;": 10, "\\N": 11, 'a"];x[': 12})
    text = result.to_dot()
    string = r'"((?:[^"\\]|\\.)*)"'
    nodes = dict(re.findall(rf"^  (n\d+) \[label={string}(?:, shape=box)?\];$", text, re.M))
    edges = re.findall(r'^  (n\d+) -> (n\d+) \[label="(\d)"\];$', text, re.M)
    assert len(nodes) + len(edges) + 5 == len(text.splitlines())
    paths = {"n0": ""}
    for parent, child, digit in edges:
        paths[child] = paths[parent] + digit
    at = {paths[node]: label for node, label in nodes.items()}
    for symbol, written, weight in [("&lt;", "&amp;lt;", 10), ("\\N", r"\\N", 11), ('a"];x[', r"a\"];x[", 12)]:
        assert at[result.codewords[symbol]] == rf"{written}\n{result.codewords[symbol]}\n({weight})"
