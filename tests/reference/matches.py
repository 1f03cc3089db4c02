"""docs/format-matches.md, section by section."""

from tests.reference.contexts import read_number
from tests.reference.reader import Reader, choice, require
from tests.reference.streams import read_stream

LISTS = ["tokens", "heads", "runs", "lengths", "middles", "lows", "overflow", "literals"]


def decode(reader, size):
    start, description = reader.offset, bytes(reader.description)
    content, offsets = bytearray(), []
    while len(content) < size:
        read_part(reader, content, offsets, size)
    reader.description = bytearray(description + reader.data[start : reader.offset])
    return bytes(content)


def read_lists(reader):
    lists = {}
    for name in LISTS:
        length = lists["tokens"].remaining if name == "heads" else read_number(reader)
        require(length <= 2**18, "a list has at most 2^18 bytes")
        lists[name] = Reader(read_stream(reader, length))
    return lists


def read_part(reader, content, offsets, size):
    lists, before = read_lists(reader), len(content)
    while lists["tokens"].remaining:
        r, l = divmod(lists["tokens"].integer(1), 32)  # noqa: E741
        run = r + (extra(lists["runs"], lists["overflow"]) if choice("long run", r == 7) else 0)
        length = l + 2 + (extra(lists["lengths"], lists["overflow"]) if choice("long length", l == 31) else 0)
        offsets.append(offset := read_offset(lists, offsets))
        content += lists["literals"].take(run)
        require(offset >= 1, "an offset is at least 1")
        require(offset <= len(content), "an offset lies within the block")
        choice("match that overlaps its source", offset < length)
        require(len(content) + length <= size, "the parts give the block's size")
        content += (content[-offset:][:length] * (length // offset + 1))[:length]
    content += lists["literals"].take(lists["literals"].remaining)
    require(not any(each.remaining for each in lists.values()), "every list is used up")
    require(before < len(content), "a part gives at least one byte")
    require(len(content) <= size, "the last literals lie within the block")
    choice("part after another", before)


def extra(values, overflow):
    byte = values.integer(1)
    return byte + (overflow.integer(3) if choice("overflow", byte == 255) else 0)


def read_offset(lists, offsets):
    head = lists["heads"].integer(1)
    if head < 8:
        require(head < len(offsets), "a repeated offset exists")
        return offsets[-1 - choice("repeated offset", head, range(8))]
    high = head - 8 if choice("near offset", head < 128) else (head - 128) * 256 + lists["middles"].integer(1)
    return high * 256 + lists["lows"].integer(1)
