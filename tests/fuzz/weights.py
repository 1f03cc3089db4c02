"""`load_weights` and `parse_weights`. An input is a byte of options and the text."""

import io

from huffpack import Code
from huffpack.report import load_weights, parse_weights
from tests.fuzz.support import JSON_TOKENS, raised_on_purpose

MAX_SIZE = 1024
TOKENS = [
    *JSON_TOKENS,
    *"sep=; Total symbol weight ``` |---| % ‰ ¼ ² ٣ − 1/0 1,234 1.234,5 1'000 e308 e-308".encode().split(),
    *map(str.encode, ["\xa0", "\ufeff", "\u2028", "\r\n", "\x1a"]),
]
TEXTS = [
    "a=0.5 b=1/4,c=25%",
    'symbol,weight,note\na,0.5,x\n"b,",2.5e-1,\nc,¼\nTotal,1\n\nSource: none\n',
    "\ufeffsep=;\r\nLetters;\r\n;\r\na;1.234,5\r\nb;25\r\n",
    "```\n| s | p |\n|---|---|\n| a | 50 % |\n| b | 50 % |\n```\n",
    "# counts\n   17 a\n    3 b\n",
    "     17 200\n      3 404\n",
    "Exercise 3\nAll 3\na=1 b=2\n",
    "a: 1\nb: 2\n",
    "Counter({'a': 1, 'b': 2,5})\nc=1; d=2%\n",
    "a\tb\tc\n1\t2\t3\n",
    ",symbol,weight\n0,a,1\n1,b,2\n",
    '{"title": "x", "weights": {"a": 0.5, "b": "1/4"}}',
    '{"symbols": ["a", "b"], "weights": [1, 2]}',
    '[["a", 1], ["b", 2], 3]',
    '{"s": "a", "w": 1}\n{"s": "b", "w": 2}\n',
]
WORDS = 0x80


def seeds():
    yield from (b"\0" + text.encode() for text in TEXTS)
    yield b"\0" + TEXTS[1].encode("utf-16")
    yield from (bytes([WORDS]) + text.encode() for text in (TEXTS[0], "3 1,5 2;4"))


def read(options, text):
    decimal = (None, None, "point", "comma")[options & 3]
    if options & WORDS:
        return parse_weights(text.decode(errors="surrogateescape"), decimal=decimal)
    return load_weights(io.BytesIO(text), decimal=decimal, column=(None, "weight", "2", "9")[options >> 2 & 3])


def check(data):
    try:
        table = read(int.from_bytes(data[:1]), data[1:])
    except ValueError as error:
        if not raised_on_purpose(error):
            raise
        return
    assert min(table.values()) >= 0
    if max(table.values()) < 1e308:
        assert len(Code.from_weights(table)) == sum(map(bool, table.values()))
