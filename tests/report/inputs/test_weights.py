import csv
import io
import itertools
import json
from fractions import Fraction as F

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from huffpack.report import load_weights, parse_weights
from huffpack.report.inputs.rows import read_rows
from huffpack.report.inputs.sources import MAX_CHARACTERS

CLEAN = {"a": F(1, 2), "b": F(1, 4), "c": F(1, 4)}


def load(text, **options):
    return load_weights(io.BytesIO(text.encode() if isinstance(text, str) else text), **options)


@pytest.mark.parametrize(
    "words",
    [
        ["a=0.5", "b=1/4", "c=25%"],
        ["a=.5,", "b=2.5e-1,", "c=¼"],
        ["a=0,5", "b=0,25", "c=25 %"],
        ["a=0.5,b=0.25,c=0.25"],
        ["a=0,5;b=0,25;c=0,25"],
        ["a=1/2 b=1/4 c=1/4"],
        "a=50% b=25% c=25%",
    ],
)
def test_words(words):
    assert parse_weights(words) == CLEAN


def test_odd_symbols_and_bare_numbers():
    assert parse_weights(["==1", " =2", ",=3", "a=b=4"]) == {"=": 1, " ": 2, ",": 3, "a=b": 4}
    assert parse_weights(["3", "1"]) == parse_weights(["3,", "1"]) == {"0": 3, "1": 1}


@pytest.mark.parametrize(
    ("word", "weights"),
    [
        ("0.5,0.25,0.25", [0.5, 0.25, 0.25]),
        ("0,5 0,25 0,25", [0.5, 0.25, 0.25]),
        ("0,5;0,25; 25 %", [0.5, 0.25, 0.25]),
        ("50,50", [50, 50]),
        ("100 200 300", [100, 200, 300]),
        ("1, 2 , 3", [1, 2, 3]),
    ],
)
def test_a_list_in_one_word(word, weights):
    assert list(parse_weights([word]).values()) == weights


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a=1 b=-2", "'-2' of 'b' is negative"),
        ("a=1 b=nan", "'nan' of 'b' is not finite"),
        ("a=1 b=inf", "'inf' of 'b' is not finite"),
        ("a=1 b=1/0", "'1/0' of 'b' is not a number"),
        ("a=1 b=1½", "'1½' of 'b' is not a number"),
        ("a=1 b=1e999999999", "exponent of at most 308"),
        ("a=1 b=", "'b' has no weight"),
        ("a=1 a=2", "'a' is given twice"),
        ("a=1 0.5", "'0.5' is not SYMBOL=WEIGHT"),
        ("a=0 b=0", "all the weights are zero"),
        ("a=50% b=50", "'50' of 'b' has no % sign"),
        ("a=1,234 b=567", '1234 with `decimal="point"`, 1.234 with `decimal="comma"`'),
        ("a=0,5 b=0.5", "'0.5' of 'b' has the wrong decimal mark"),
        ("", "no weights"),
    ],
)
def test_bad_words(words, message):
    with pytest.raises(ValueError, match=message):
        parse_weights(words)


@pytest.mark.parametrize(
    "text",
    [
        "a,0.5\nb,0.25\nc,0.25",
        "symbol,weight\na,0.5\nb,0.25\nc,0.25\n",
        "\ufeffsymbol;weight\r\na;0,5\r\nb;0,25\r\nc;0,25\r\n",
        "\ufeffa;0,5\rb;0,25\rc;0,25\r",
        "Letter frequencies;\n;\nZeichen;Anteil\na;50 %\n;\nb;25\xa0%\nc;25 %\n;\n",
        "Letter frequencies\n\na,0.5\nb,0.25\n\nc,0.25\n",
        "Letters, 2024\nsymbol,weight\na,0.5\nb,0.25\nc,0.25\nTotal,1\n\nSource: a survey\n",
        "```csv\nsymbol,weight\n,(share)\na,0.5\nb,0.25\nc,0.25\n```\n",
        "sep=;\na;0,5\nb;0,25\nc;0,25\n",
        'a,"0,5"\nb,"0,25"\nc,"0,25"\n',
        '"a", 0.5\n"b", 0.25\n"c", 0.25\n',
        '"a", "0.5"\n "b", "0.25"\n "c", "0.25"\n',
        "a\t1/2\nb\t1/4\nc\t1/4\n",
        "# my weights\na   0.5\nb   0.25\nc   0.25\n",
        "   0.5 a\n  0.25 b\n  0.25 c\n",
        "a = 0.5\nb = 0.25\nc = 0.25\n",
        "a: 0.5\nb: 0.25\nc: 0.25\n",
        "p,letter\n0.5,a\n0.25,b\n0.25,c\n",
        ",symbol,weight\n0,a,0.5\n1,b,0.25\n2,c,0.25\n",
        ",,,\n,symbol,weight,\n,a,0.5,\n,b,0.25,\n,c,0.25,\n",
        "symbol,weight,comment\na,0.5,the first\nb,0.25,\nc,0.25\n",
        "symbol,weight\na,0.5\nsymbol,weight\nb,0.25\nc,0.25\n",
        "a=0.5 b=0.25\nc=0.25\n",
        "a=0.5, b=0.25, c=0.25\n",
        "Exercise 3\n\na 0.5\nb 0.25\nc 0.25\n",
        "letter,2024\na,0.5\nb,0.25\nc,0.25\n",
        ",0\na,0.5\nb,0.25\nc,0.25\n",
        "Total,1\na,0.5\nb,0.25\nc,0.25\n",
        "a:0.5, b:1/4, c:25%\n",
        "a = 0,5; b = 0,25; c = 0,25\n",
        "a 0.5 (50%)\nb 0.25 (25%)\nc 0.25 (25%)\n",
        "a,0.5\nb,0.25\nc,0.25\nTotal Result,1\n",
        "letter,frequency,cumulative frequency\na,0.5,0.5\nb,0.25,0.75\nc,0.25,1\n",
        "a,b,c\n0.5,0.25,0.25\n",
        "symbol,a,b,c\nweight,0.5,0.25,0.25\n",
        '{"a": 0.5, "b": "1/4", "c": 2.5e-1}',
        '\ufeff[["a", 0.5], ["b", 0.25], ["c", 0.25]]',
        '{"title": "x", "weights": {"a": 0.5, "b": 0.25, "c": 0.25}}',
        '[{"symbol": "a", "p": 0.5}, {"p": 0.25, "symbol": "b"}, {"symbol": "c", "p": 0.25}]',
    ],
)
def test_files_as_people_save_them(text):
    assert load(text) == CLEAN


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("1;3\n2;5\n", {"1": 3, "2": 5}),
        ("table,5\na,3\nb,2\nc,1\n", {"table": 5, "a": 3, "b": 2, "c": 1}),
        ('"two\nlines",9\na,3\nb,2\n', {"two\nlines": 9, "a": 3, "b": 2}),
        ("Letters, 2024\na,5\nb,3\n", {"a": 5, "b": 3}),
        ("value,count\n12,5\n30,25\n", {"12": 5, "30": 25}),
        ("word,id,count\na,1,5\nb,2,3\nc,3,9\n", {"a": 5, "b": 3, "c": 9}),
        ("year 5\na 3\nb 2\n", {"year": 5, "a": 3, "b": 2}),
        ("letter;7\na;3\nb;2\n", {"letter": 7, "a": 3, "b": 2}),
        ("probability,k\n0.75,1\n0.25,2\n", {"1": 0.75, "2": 0.25}),
        ("letter,e,n,p\ncount,3,2,1\n", {"e": 3, "n": 2, "p": 1}),
        ("      1      50\n      2      30\n", {"1": 50, "2": 30}),
        ("1=5,2=3", {"1": 5, "2": 3}),
        ('"x=1,y=2",5\n"x=2,y=2",3\n', {"x=1,y=2": 5, "x=2,y=2": 3}),
        ("σ,2\nα,1\nβ,1\n", {"σ": 2, "α": 1, "β": 1}),
        ("sum,5\navg,3\nmax,2\n", {"sum": 5, "avg": 3, "max": 2}),
        ("     12 total\n      5 of\n      3 and\n", {"total": 12, "of": 5, "and": 3}),
        ("char,120\ni8,40\nu8,30\n", {"char": 120, "i8": 40, "u8": 30}),
        ("count,status\n3,500\n5,404\n9,200\n", {"500": 3, "404": 5, "200": 9}),
        ("count,face\n3,1\n5,2\n", {"1": 3, "2": 5}),
        ("letter,count,bits\na,3,1\nb,5,1\n", {"a": 3, "b": 5}),
        ("letter,probability,count\na,0.33,1\nb,0.67,2\n", {"a": 1, "b": 2}),
        (",x,P(x)\n0,4,0.75\n1,7,0.25\n", {"4": 0.75, "7": 0.25}),
        ("Words\nalphabet,5\nbe,3\n", {"alphabet": 5, "be": 3}),
        ("face;count;note\n1;3;x\n2;5;\n3;1;\n", {"1": 3, "2": 5, "3": 1}),
        ("face,count\n1,3\n2,5\n", {"1": 3, "2": 5}),
        ("     50 200\n      7 404\n", {"200": 50, "404": 7}),
        ("   5 New York\n  13 a,b\n   2  \n", {"New York": 5, "a,b": 13, " ": 2}),
        ("x,1,2,3\np,3,2,1\n", {"1": 3, "2": 2, "3": 1}),
        ("table,9\nchair,4\nbed,2\n", {"table": 9, "chair": 4, "bed": 2}),
        ("space,9\ne,4\nt,2\n", {"space": 9, "e": 4, "t": 2}),
        ("a,.13\nb,.13\nc,.38\nd,.38\nTotal,1\n", {"a": F(".13"), "b": F(".13"), "c": F(".38"), "d": F(".38")}),
        ("weight\n3\n5\n", {"0": 3, "1": 5}),
        ("[3, 5]", {"0": 3, "1": 5}),
        ("symbol,weight\na,3\n", {"a": 3}),
        ('" ",5\n",",3\n"\n",2\n;,1\n#,1\n', {" ": 5, ",": 3, "\n": 2, ";": 1, "#": 1}),
        (" ,5\na,3\n", {" ": 5, "a": 3}),
        ("\"\t5\na\t3\n'\t1\n", {'"': 5, "a": 3, "'": 1}),
        ("the,5\n the,3\n", {"the": 5, " the": 3}),
        ("the,9\ncount,4\ntotal,2\n", {"the": 9, "count": 4, "total": 2}),
        ("nan,2\nnull,1\ninf,1\n", {"nan": 2, "null": 1, "inf": 1}),
        ("a;1.234.567\nb;1.000\n", {"a": 1234567, "b": 1000}),
        ('a,"1,234.5"\nb,12\n', {"a": F("1234.5"), "b": 12}),
        ("a;1 234\nb;1'000\n", {"a": 1234, "b": 1000}),
        ("a,1.234\nb,2\n", {"a": F("1.234"), "b": 2}),
    ],
)
def test_what_only_looks_like_something_else(text, weights):
    assert load(text) == weights


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("symbol,weight\n", "no weights"),
        ("It was the best of times\nand the worst\n", r"counts\(text\)"),
        pytest.param("It was 1775 then\n" + "and so on\n" * 99, r"counts\(text\)", id="prose"),
        pytest.param("a 1 " * 5000, "at most 1,000 columns", id="one line"),
        ("a,O.5\nb,0.25\nc,0.25\n", "line 1: the weight 'O.5'"),
        ("to,about 5\nbe,3\n", "line 1: the weight 'about 5'"),
        ("word,count\nto,many\nbe,3\n", "line 2: the weight 'many'"),
        ("the,9\nword,many\nof,3\nb,2\n", "line 1 could be a title or data"),
        ("Exercise \nAll 3\nno weights\n5808\n", "line"),
        ("a,N/A\nb,0.25\nc,0.25\n", "line 1: the weight 'N/A'"),
        ("a,\nb,0.25\nc,0.25\n", "line 1: 'a' has no weight"),
        ("a,1\nlonger,\nc,2\n", "line 2: 'longer' has no weight"),
        ("a,1\nb,many\nc,2\n", "line 2: the weight 'many'"),
        ("a,1\nb,-1\n", "line 2: the weight '-1' of 'b' is negative"),
        ("a,1\n\na,2\n", "line 3: 'a' is given twice"),
        ("a,1\n,,5\nb,2\n", "line 2: the symbol is missing"),
        ("a,0,5\nb,0,25\nc,0,25\n", "decimal commas"),
        ("symbol,weight\na,0,5\nb,0,25\nc,0,25\n", "decimal commas in quotes"),
        ("symbol,weight,\na,1,500,\nb,900,\nc,800,\n", "line 2: there are too many cells"),
        ("a,1\nb,1,500\nc,2\n", "line 2: there are too many cells"),
        ("a;1.234\nb;567\n", "line 1: the weight '1.234' of 'a' is ambiguous"),
        ("letter,english,german\na,8,6\nb,1,2\n", r"\('english', 'german'\); choose one with `column`"),
        (",0,1\n0,a,0.5\n1,b,0.25\n2,c,0.25\n", "line 1 could be a title or data"),
        ("Counter({'a': 0.5, 'b': 0.25,\n 'c': 0.25})\n", "invalid JSON"),
        ("   1 a 0.5\n   2 b 0.25\n   3 c 0.25\n", "choose one with `column`"),
        ('{"symbols": ["a", "b", "c"], "weights": [0.5, 0.25, 0.25]}', "of 'symbols' is not a number"),
        ('{"s": "a", "w": 0.5}\n{"s": "b", "w": 0.25}\n{"s": "c", "w": 0.25}\n', "invalid JSON: Extra data"),
        ("Year,2024\nsymbol,weight\nalpha,5\nb,3\n", "line 2: the weight 'weight'"),
        ("n,families\n0,30\n1,100\n", "choose one with `column`"),
        ("letter,hits,cumulative frequency\na,5,5\nb,3,8\n", "choose one with `column`"),
        ("letter,hits,share\na,6,75%\nb,2,25%\n", "choose one with `column`"),
        ("hits,status\n3,500\n5,404\n9,200\n", r"\('hits', 'status'\); choose one with `column`"),
        ("Counts of the dice\n1 5\n2 3\n", "choose one with `column`"),
        ("New York 5\nParis 3\nRome 2\n", "line 1 could be a title or data"),
        ('a,1\nb,"2\nc,3\n', "line 2: the quotes do not pair"),
        ("word,weight,count\na,5,1\nb,3,2\n", "choose one with `column`"),
        ("word,2023,2024\nalphabet,5,6\nb,3,4\nc,1,1\n", "line 1 could be a title or data"),
        ("Exercise 3\n\na 5\nb 2\n", "line 1 could be a title or data"),
        ("  50 200\n   7 404\n", "choose one with `column`"),
        ("a:5, b:3\nc 2\n", "line 2: 'c 2' has no weight"),
        ("a,5\nb,3\nAll,8\n", "line 3: 'All' looks like a total, but may be a symbol"),
        ("a,5\nb,3\nc,2\nTotal,10\nAverage,3.33\n", "line 4: 'Total' looks like a total"),
        ("a,5\nb,3\nTotal,100\n", "line 3: 'Total' looks like a total"),
        ("0,1\na,5\nb,3\n", "line 1 could be a title or data"),
        ('{"a": 1, "a": 2}', "'a' is given twice"),
        ('{"a": 1, "b": NaN}', "'NaN' of 'b' is not finite"),
        ('{"a": 1, "b": true}', "'true' of 'b'"),
        ('{"a": 1, "b": [2]}', "of 'b' is not a number"),
        ('{"a": 1,}', "invalid JSON.*line 1 column"),
        pytest.param("[" * 100_000, "invalid JSON.*(recursion|Stack overflow)", id="deep"),
        ("é,1\nb,2\n".encode("cp1252"), "not UTF-8 text.*`encoding="),
        ("a,1\nb,2\n".encode("utf-16"), "not UTF-8 text.*`encoding="),
        ("a,1\nb,2\n".encode("utf-16-le"), 'encoding="utf-16'),
    ],
)
def test_bad_files_name_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        load(text)


def test_options_settle_what_is_open():
    table = "letter,english,german\na,8,6\nb,1,2\n"
    assert load(table, column="German") == load(table, column="3") == {"a": 6, "b": 2}
    assert load("a;1.234\nb;567\n", decimal="comma") == {"a": 1234, "b": 567}
    assert load("é,1\nb,2\n".encode("utf-16"), encoding="utf-16") == {"é": 1, "b": 2}
    with pytest.raises(ValueError, match="no column 'french'"):
        load(table, column="french")
    with pytest.raises(ValueError, match='encoding="utf-16-le"'):
        load("a,1\nb,2\n".encode("utf-16-le"), encoding="cp1252")
    with pytest.raises(ValueError, match="'rot13' is not the name of a text encoding"):
        load(table, encoding="rot13")


def test_rows_that_are_left_out_are_named():
    notes = load("My letters\nZeichen,Anzahl\na,1\nb,2\nc,3\nSum,6\n").notes
    assert [note.split(":")[0] for note in notes] == ["line 1 is a title", "line 2 is a header", "line 6 is the total"]


def test_a_choice_of_columns_is_named():
    assert load("1;3\n2;5\n").notes == ("the weights are those of column 2",)
    assert "column 'count'" in load("letter,count,share\na,3,0.375\nb,5,0.625\n").notes[1]
    assert load("letter,count\na,3\nb,5\n").notes == ("line 1 is a header: 'letter count'",)


@pytest.mark.parametrize("text", ["12,5\n30,25\n57,25\n", "Anteil\n12,5\n30,25\n57,25", "a 12,5\nb 30,25\nc 57,25\n"])
def test_a_comma_that_could_be_a_delimiter_or_a_decimal_mark(text):
    assert list(load(text, decimal="comma").values()) == [12.5, 30.25, 57.25]
    assert list(load(text, decimal="point").values()) == [5, 25, 25]
    with pytest.raises(ValueError, match='a weight if `decimal="comma"`, two cells if `decimal="point"`'):
        load(text)


@pytest.mark.parametrize("pairs", ["a=5 b=3", "a:5, b:3", "'a': 5; 'b': 3", "a = 5,b = 3"])
def test_pairs_read_alike_in_arguments_and_files(pairs):
    assert parse_weights([pairs]) == load(pairs) == {"a": 5, "b": 3}


def test_rows_stream():
    rows, delimiter = read_rows(itertools.chain(["Title\n", "\n"], itertools.repeat('"a;\tb";1\n')))
    assert (delimiter, next(rows), next(rows)) == (";", (1, ["Title"]), (3, ["a;\tb", "1"]))


def test_a_huge_file_is_refused():
    with pytest.raises(ValueError, match="at most 16,777,216 characters"):
        load(b"a" * (MAX_CHARACTERS + 1))


SYMBOLS = st.text("ab1,;\t\"'\n#=<$é", min_size=1, max_size=3)


@given(st.dictionaries(SYMBOLS, st.integers(1, 999), min_size=2, max_size=8), st.sampled_from(",;\t"))
@example({"1": 1, "1;": 1}, ",")
def test_what_the_csv_and_json_modules_write_reads_back(weights, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("symbol", "count"), *weights.items()])
    assert load(text.getvalue()) == load(json.dumps(weights)) == weights


@given(st.text('a1 0.,;\t"\n{}[]:-%/e', max_size=30))
def test_any_text_gives_weights_or_a_value_error(text):
    try:
        weights = load(text)
    except ValueError as error:
        assert str(error).startswith("the input: ")
    else:
        assert min(weights.values()) >= 0 < max(weights.values())
