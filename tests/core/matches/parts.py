"""Writes parts straight from docs/format-matches.md, with raw streams, and with any list replaced."""

from tests.core.contexts.parts import number
from tests.reference.forge import Draft
from tests.reference.frames import MATCHES
from tests.reference.matches import LISTS


def part(*sequences, rest=b"", **replaced):
    """Each sequence is (literals, length, offset). A negative offset repeats that of so many sequences before."""
    lists = {name: bytearray() for name in LISTS}
    for literals, length, offset in sequences:
        lists["tokens"].append(min(len(literals), 7) << 5 | min(length - 2, 31))
        lists["literals"] += literals
        for name, more in ("runs", len(literals) - 7), ("lengths", length - 33):
            lists[name] += bytes([min(more, 255)]) if more >= 0 else b""
            lists["overflow"] += (more - 255).to_bytes(3, "little") if more >= 255 else b""
        is_far = offset >= 120 * 256
        lists["heads"].append(-offset - 1 if offset < 0 else 128 + (offset >> 16) if is_far else 8 + (offset >> 8))
        lists["middles"] += bytes([offset >> 8 & 255] * is_far)
        lists["lows"] += bytes([offset & 255] * (offset >= 0))
    lists["literals"] += rest
    lists |= replaced
    return b"".join(
        (b"" if name == "heads" else number(len(values))) + (b"\0" + values if values else b"")
        for name, values in lists.items()
    )


def draft(payload, size, content=None):
    """Give `content` for a payload that breaks a rule: what a decoder that overlooked the rule would make of it."""
    return Draft(payload, size, MATCHES, content, payload)


GOOD = {
    "overlap": (part((b"ab", 7, 2), rest=b"!"), b"ababababa!"),
    "no sequence": (part(rest=b"plain"), b"plain"),
    "no part": (b"", b""),
    "eighth before": (part((b"abc", 2, 3), *[(b"x", 2, 1)] * 7, (b"123", 3, -8)), b"abcab" + b"xxx" * 7 + b"123123"),
    "repeat across parts": (part((b"ab", 2, 2), rest=b"cd") + part((b"", 4, -1)), b"ababcdcdcd"),
    "long fields": (part((b"1234567", 33, 7), (b"x" * 261, 287, 1)), (b"1234567" * 6)[:40] + b"x" * 548),
    "overflows": (part((b"y" * 262, 288, 1), (b"z" * 263, 1000, 1)), b"y" * 550 + b"z" * 1263),
    "far": (part((b"far-", 70_000, 1), (b"", 3, 70_004)), b"far" + b"-" * 70_001 + b"far"),
    "near as far": (part((b"ab", 2, 2), heads=b"\x80", middles=b"\0"), b"abab"),
    "largest": (part((b"ab", 2**23 - 4, 1), (b"", 2, 2**23 - 2)), b"a" + b"b" * (2**23 - 3) + b"ab"),
}
BAD = {
    "offset 0": (part((b"a", 4, 0)), b"a\0\0\0\0"),
    "offset before the block": (part((b"ab", 2, 3)), b"ab\0a"),
    "repeat of nothing": (part((b"ab", 2, 2), (b"", 2, -2)), b"ababab"),
    "match past the end": (part((b"ab", 5, 2)), b"ababab"),
    "literals past the end": (part((b"ab", 2, 2), rest=b"cd"), b"ababc"),
    "too few bytes": (part((b"ab", 2, 2)), b"abab\0"),
    "too few literals": (part((b"ab", 2, 1), literals=b"a"), b"a\0\0\0"),
    "empty part": (part() + part(rest=b"a"), b"a"),
    "part after the end": (part(rest=b"a") + part(rest=b"b"), b"a"),
    "missing run": (part((b"1234567", 2, 7), runs=b""), b"123456712"),
    "missing length": (part((b"a", 33, 1), lengths=b""), b"a" * 34),
    "missing low": (part((b"a", 300, 1), (b"", 2, 256), lows=b"\1"), b"a" * 303),
    "missing middle": (part((b"ab", 2, 2), heads=b"\x80"), b"abab"),
    "missing overflow": (part((b"a", 288, 1), overflow=b"\0\0"), b"a" * 289),
    **{f"unused {name}": (part((b"ab", 2, 2), **{name: b"\2\2\2"}), b"abab") for name in LISTS[2:7]},
    "list too long": (part()[:-1] + number(2**18 + 1) + b"\1a", b"a" * (2**18 + 1)),
}
