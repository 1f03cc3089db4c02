"""CSV files of observations, as they are really saved."""

import csv
import io
import tracemalloc
import unicodedata

import numpy as np
import pandas as pd
import pytest

from huffpack import analyze
from huffpack.info.counting import streaming
from huffpack.report import analyze_columns
from huffpack.report.inputs import lines, observations

NAMES = ["name", "city", "amount", "member"]
CITIES = ["Köln", "Lima, Peru", 'the "old" town', "two\nlines", "a;b"]
ROWS = [[f"person {i}", CITIES[i * i % 7 % 5], f"{i % 4}.5", ["yes", "no", ""][i % 3]] for i in range(30)]


def saved(rows, **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **options}).writerows(rows)
    return text.getvalue()


def read(text, **options):
    return analyze_columns(io.BytesIO(text.encode(options.get("encoding", "utf-8"))), **options)


def assert_same(found, expected):
    assert (found.count, found.columns) == (expected.count, expected.columns)
    np.testing.assert_allclose(found.mutual_information, expected.mutual_information, atol=1e-12)
    np.testing.assert_allclose(found.corrected, expected.corrected, atol=1e-12)


CLEAN = saved([NAMES, *ROWS])
FORMS = {
    "clean": CLEAN,
    "Excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "DOS": CLEAN + "\x1a",
    "no last line end": CLEAN.rstrip("\n"),
    "German": "sep=;\n" + saved([NAMES, *ROWS], delimiter=";").replace(".5", ",5"),
    "tabs": saved([NAMES, *ROWS], delimiter="\t"),
    "bars": saved([NAMES, *ROWS], delimiter="|"),
    "all in quotes": saved([NAMES, *ROWS], quoting=csv.QUOTE_ALL),
    "some in quotes": saved([NAMES, *ROWS[:9]], quoting=csv.QUOTE_ALL) + saved(ROWS[9:]),
    "spaces": saved([NAMES, *ROWS[:9]] + [[f" {cell}\xa0" for cell in row] for row in ROWS[9:]]),
    "accents apart": saved([NAMES, *ROWS[:9]]) + unicodedata.normalize("NFD", saved(ROWS[9:])),
    "titles": "Members of 2024,,,\nExported,2024-05-01,,\n,,,\n" + CLEAN,
    "comments": "# by us\n" + saved([NAMES, *ROWS[:9]]) + "# more\n" + saved(ROWS[9:]),
    "blank rows": "\n" + saved([NAMES, *ROWS[:9], [], [""] * 4, [" "], *ROWS[9:], [""] * 4, []]),
    "empty columns": saved([["", *row, "", ""] for row in [NAMES, *ROWS]]),
    "short rows": CLEAN.replace(",\n", "\n"),
    "groups": "Who,,What,\n" + CLEAN,
    "units": saved([NAMES, ["", "", "EUR", ""], *ROWS]),
    "unit signs": saved([NAMES, ["", "", "$", ""], *ROWS]),
    "total and source": CLEAN + "Total,,58.0,\n\nSource: our own count\n",
    "joined": saved([NAMES, *ROWS[:9]]) + "\ufeff" + saved([NAMES, *ROWS[9:]]),
    "Markdown": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("in_pieces", [False, True])
def test_every_form_gives_the_figures_of_the_frame(form, in_pieces, monkeypatch):
    if in_pieces:
        monkeypatch.setattr(lines, "_PIECE", 7)
        monkeypatch.setattr(observations, "SAMPLE_LINES", 20)
        monkeypatch.setattr(observations, "FOOTER", 60)
        monkeypatch.setattr(observations, "BATCH_CELLS", 20)
    assert_same(read(FORMS[form]), analyze(pd.DataFrame(ROWS, columns=NAMES)))


def test_notes_name_what_was_left_out():
    assert read(CLEAN).notes == ()
    assert read(FORMS["titles"]).notes == (
        "line 1 is a title: 'Members of 2024'",
        "line 2 is a title: 'Exported 2024-05-01'",
    )
    assert read(FORMS["total and source"]).notes[0] == f"line {CLEAN.count(chr(10)) + 1} is a total: 'Total 58.0'"
    assert read(FORMS["joined"]).notes == ("lines left out as a repeat of the header: 1",)
    assert read(FORMS["short rows"]).notes == ("missing cells count as empty, in 10 short rows",)


@pytest.mark.parametrize(
    ("text", "names", "count"),
    [
        ("1,5\n2,7\n3,5\n", ["column 1", "column 2"], 3),
        ("ann,5\nbo,7\n", ["column 1", "column 2"], 2),
        ("p,s,t\ne,s,n\np,x,t\n", ["column 1", "column 2", "column 3"], 3),
        ("1,8,\n4,7,6\n4,5,9\n", ["column 1", "column 2", "column 3"], 3),
        ("x,y\nx,y\ny,y\nx,x\n", ["x", "y"], 3),
        ("0,1\n0,1\n1,1\n", ["0", "1"], 2),
        ("land,2019,2020\nPeru,4,5\nMali,6,7\n", ["land", "2019", "2020"], 2),
        ("land,1990,2000,2010\nPeru,4,5,6\nMali,6,7,8\n", ["land", "1990", "2000", "2010"], 2),
        ("probe,400,450,500\na,.1,.2,.3\nb,.4,.5,.6\n", ["probe", "400", "450", "500"], 2),
        ("ann,10,20,30\nbo,5,7,9\n", ["column 1", "column 2", "column 3", "column 4"], 2),
        pytest.param("land,1952,2007\n" + "Peru,1,2\nMali,2,2\n" * 10, ["land", "1952", "2007"], 20, id="years"),
        pytest.param("spam,sender\n" + "spam,ann\nham,bo\n" * 10, ["spam", "sender"], 20, id="a value for a name"),
        ("colour,size\nred,big\nred,small\n", ["colour", "size"], 2),
        (",a,b\n0,5,6\n1,5,7\n", ["column 1", "a", "b"], 2),
        ('"a","b"\n"1",5,6\n"2",5,7\n', ["column 1", "a", "b"], 2),
        ("a,b,\n1,5,6\n2,5,7\n", ["a", "b", "column 3"], 2),
        ("Year,2024\n\nname,age\nann,5\nbo,7\nli,7\n", ["name", "age"], 3),
        ("name,age\nann,NA\nbo,7\nli,7\n", ["name", "age"], 3),
        ("sex,n\nMale,1\nTotal,3\nMale,2\nTotal,4\n", ["sex", "n"], 4),
        ("text,tag\nsee; then 5,a\nor; 6,b\n", ["text", "tag"], 2),
        ("a;b\n1,5;2,5\n1,5;3,5\n", ["a", "b"], 2),
        ("price\n1,5\n2,25\n3\n", ["price"], 3),
        ('place\nParis\n"Lima, Peru"\nNew York\n', ["place"], 3),
        ('album,size\n"Heroes" live,12" disc\nLow,7\nLow,7\nLow,7\n', ["album", "size"], 4),
        ("op,sign\n+,-\n*,+\n/,=\n", ["op", "sign"], 3),
        ("ask,n\nwhat is it then,1\nwho is he then,2\nwhy is it so,\n", ["ask", "n"], 3),
        pytest.param(f'id,text\n1,"{"x," * 100_000}"\n2,b\n', ["id", "text"], 2, id="a long cell"),
        ("a,a\n1,2\n", ["a", "a"], 1),
    ],
)
def test_the_header_and_the_delimiter_are_found(text, names, count):
    report = read(text)
    assert ([column.name for column in report.columns], report.count) == (names, count)
    assert any("no header" in note for note in report.notes) == (names[:2] == ["column 1", "column 2"])


def test_missing_values_are_not_lost_silently():
    frame = pd.DataFrame({"a": ["x", None, "y", None, "x", None], "b": ["u", "v", None, None, "u", None]})
    assert_same(read(frame[["a"]].to_csv(index=False)), analyze(frame[["a"]]))
    assert read(frame.to_csv(index=False)).notes == ("lines left out as a row of empty cells: 2",)
    assert read(FORMS["blank rows"]).notes == ()


def test_options_overrule_what_would_be_found():
    assert read("a,b\n1,2\n", header=0).count == 2
    assert [column.name for column in read("x,y\n5,9\n1,2\n", header=2).columns] == ["5", "9"]
    assert [column.name for column in read("a:b,c\n1:2,3\n", delimiter=":").columns] == ["a", "b,c"]
    assert_same(read(CLEAN, encoding="utf-16"), read(CLEAN))


def test_cells_that_differ_in_any_byte_are_different_values():
    cells = ["a" * size for size in range(1, 26)]
    cells += [f"{cell[:i]}b{cell[i + 1 :]}" for cell in cells for i in range(len(cell))]
    assert read("\n".join(cells * 2), header=0).columns[0].alphabet_size == len(cells)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "the input: there is no table"),
        ("a,b\n", {}, "no row of data"),
        ("a,b\n1,2\n3,4\n5,6,7\n", {}, "line 4: there are more than 2 cells"),
        ('a,b\n"1\n1",2\n3,4\n"5,6\n7,8\n', {}, "line 5: a quote is never closed"),
        ('a,b\n1,2\n"5,6\n' + "7,8\n" * 2000, {}, "line 3: a quote is never closed"),
        ('a,b\n1,2\n"5,6\n"7",8\n', {}, "line 3: the quotes do not pair"),
        ("a,b\n1,\0\n", {}, "^the input, line 2, has a NUL"),
        ("a," * 1001 + "\n" + "1," * 1001, {}, "at most 1,000 columns"),
        ("a,b\n1,2\n", {"header": 5}, "line 5 has no names"),
        ("a,b\n1,2\n", {"header": -1}, "`header` is the number of a line"),
        ("a,b\n1,2\n", {"delimiter": "§"}, "one ASCII character"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_are_named(text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


@pytest.mark.parametrize(("start", "unit"), [('a,b\n1,2\n"', "7,8\n"), ("a,b\n1,2\n", "7")])
def test_an_endless_row_is_refused_early(start, unit, monkeypatch):
    monkeypatch.setattr(observations, "MAX_ROW", 10_000)
    file = io.BytesIO((start + unit * 2_000_000).encode())
    with pytest.raises(ValueError, match="10,000"):
        analyze_columns(file)
    assert file.tell() < 1_000_000


def test_columns_with_too_many_values_are_still_counted_exactly(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": np.arange(5000), "user": rng.zipf(1.1, 5000) % 10**9, "k": rng.integers(5, size=5000)})
    frame["j"] = frame.k // 2
    monkeypatch.setattr(observations, "BATCH_CELLS", 400)
    monkeypatch.setattr(streaming, "MAX_NUMBERED", 300)
    monkeypatch.setattr(streaming, "IN_MEMORY", 1000)
    found, expected = read(frame.to_csv(index=False)), analyze(frame)
    assert found.columns == expected.columns
    assert found.pairs() == [pair for pair in expected.pairs() if pair.x != "user"]
    assert "2 pairs left out" in str(found)


def test_memory_does_not_grow_with_the_rows_even_with_ids(monkeypatch):
    monkeypatch.setattr(observations, "BATCH_CELLS", 1 << 13)
    monkeypatch.setattr(streaming, "MAX_NUMBERED", 1 << 15)
    monkeypatch.setattr(streaming, "IN_MEMORY", 1000)

    def peak(rows):
        file = io.BytesIO("".join(f"{i},{i % 7},{i % 5}\n" for i in range(rows)).encode())
        tracemalloc.start()
        try:
            assert analyze_columns(file, header=0).columns[0].alphabet_size == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(400_000) < 1.2 * peak(100_000)
