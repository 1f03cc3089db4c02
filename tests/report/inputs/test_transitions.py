import io
from fractions import Fraction as F

import pytest

from huffpack.report import load_transitions


def load(text, **options):
    return load_transitions(io.BytesIO(text.encode()), **options)


def weather(first, second):
    return {first: {first: F(9, 10), second: F(1, 10)}, second: {first: F(1, 2), second: F(1, 2)}}


@pytest.mark.parametrize(
    "text",
    [
        ",sun,rain\nsun,0.9,0.1\nrain,0.5,0.5\n",
        "from\\to,rain,sun\r\nsun,10%,90%\r\nrain,50%,50%\r\n",
        "\ufeffWeather;;\n;;\nfrom;sun;rain\nsun;0,9;0,1\nrain;0,5;0,5\n;;\nSource: made up\n",
        "Exercise,3,\nstate,sun,rain\nsun,0.9,0.1\nrain,0.5,0.5",
        "     sun  rain\nsun  9/10 1/10\nrain 1/2  1/2\n",
        "sun,rain\n90%,10%\n1/2,1/2\n",
        "sun\train\n.9\t.1\n.5\t.5\n",
        "# the weather\nsun, 0.9, 0.1\nrain, 0.5, 0.5\n",
        '"","sun","rain"\n"sun","0,9","0,1"\n"rain","0,5","0,5"\n',
        ",,sun,rain,\n,sun,0.9,0.1,\n,rain,0.5,0.5,\n",
        "| | sun | rain |\n|---|--:|--:|\n| sun | 0.9 | 0.1 |\n| rain | 0.5 | 0.5 |\n",
        "today,tomorrow,p\nsun,sun,0.9\nsun,rain,0.1\nrain,sun,0.5\nrain,rain,0.5\n",
        "RAIN,SUN,STATE,REMARK,Total\n0.1,0.9,sun,dry,1\n0.5,0.5,rain,wet,1\n",
        "p,to,from\n0.9,sun,sun\n0.1,rain,sun\n0.5,sun,rain\n0.5,rain,rain\n",
        "to,from,p\nsun,sun,0.9\nrain,sun,0.1\nsun,rain,0.5\nrain,rain,0.5\n",
        '{"sun": {"sun": 0.9, "rain": "1/10"}, "rain": {"sun": 0.5, "rain": 5e-1}}',
    ],
)
def test_named_states(text):
    assert load(text) == weather("sun", "rain")


@pytest.mark.parametrize(
    "text",
    [
        "0.9,0.1\n0.5,0.5\n",
        "0,9;0,1\n0,5;0,5\n",
        ",0,1\n0,0.9,0.1\n1,0.5,0.5\n",
        "state,1,0\n0,0.1,0.9\n1,0.5,0.5\n",
        "    0    1\n0  0.9  0.1\n1  0.5  0.5\n",
        "from,to,p\n0,0,0.9\n0,1,0.1\n1,0,0.5\n1,1,0.5\n",
        "[[.9, .1], [.5, .5]]",
        "[[0.9 0.1]\n [0.5 0.5]]\n",
        "[\n [\n  0.9,\n  0.1\n ],\n [\n  0.5,\n  0.5\n ]\n]",
    ],
)
def test_numbered_states(text):
    assert load(text) == weather("0", "1")


def test_empty_cells_decimal_commas_and_notes():
    assert load(",a,b\na,,1\nb,1,-\n") == {"a": {"a": 0, "b": 1}, "b": {"a": 1, "b": 0}}
    assert "1 empty cell taken as 0" in load(",a,b\na,,1\nb,1,-\n").notes
    assert load(",a,A\na,1,2\nA,3,4\n") == {"a": {"a": 1, "A": 2}, "A": {"a": 3, "A": 4}}
    assert load("0,9 0,1\n0,5 0,5\n", decimal="comma") == weather("0", "1")
    assert load("Weather\n,a,b\na,0,1\nb,1,0\n").notes == ("line 1 is a title: 'Weather'", "line 2 is a header: 'a b'")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("just some words\n", "no row has a number"),
        ("0.9,0.1\n0.5,0.5\n0.2,0.8\n", "line 1: the table must be square"),
        ("0,9 0,1\n0,5 0,5\n", "decimal"),
        (",a,b\na,0.9,O.1\nb,0.5,0.5\n", "line 2: 'O.1' for the step from 'a' to 'b' is not a number"),
        (",a,b\na,1.1,-0.1\nb,0.5,0.5\n", "is negative"),
        (",a,c\na,0.9,0.1\nb,0.5,0.5\n", "'b' must name both a row and a column"),
        (",a,b,Total\na,9,1,10\nb,5,5,10\nTotal,14,6,20\n", "line 4: 'Total' looks like a total"),
        ("a,b,1\nb,a,1\na,b,1\n", "line 3: .* is given twice"),
        ("a,a,n/a\na,b,3\nb,a,1\n", "line 1: 'n/a'"),
        ("#DIV/0!,0.1\n0.5,0.5\n", "line 1: '#DIV/0!'"),
        (",a,b,c\na,1,2,3\nb,4,5,6\n", "must be square"),
        ("from,to,p\na,a,1\n,a,1\n", "line 3: .* lacks the name of a state"),
        ("a;b\n1,000;2\n3;4\n", "is ambiguous"),
        ('{"a": [1]}', "'a' needs an object"),
        ('{"a": {"a": 1}', "invalid JSON"),
    ],
)
def test_a_message_names_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        load(text)
