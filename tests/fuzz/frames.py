"""Every reader of frames: `decompress`, `Decompressor`, `open` with `seek`, the command's loop and the C interface.

An input is a header that says how to read, and then an archive or a script that builds one. A script's blocks all have
the right check, so its lies are in their order, their kinds and the index.
"""

import io

import huffpack
from huffpack import Decompressor, HuffpackError, decompress
from huffpack.compression.reading import decompress_stream
from huffpack.core.frames.decoding import scan_all
from tests import golden
from tests import reference as slow
from tests.fuzz import native
from tests.fuzz.support import REFUSED, Choices, exact, outcome, reference
from tests.reference.forge import FRAME_START, Draft, block
from tests.reference.frames import NOTE, SHORT_INDEX, STREAM, index_payload
from tests.samples import prose

MAX_SIZE = 1500
MAX_OUTPUT = 10 << 20  # more than two spans
HEADER_SIZE = 14
SCRIPTED, FLIPPED, CUT, THREADED = 1, 2, 4, 8
RAW, CONSTANT, LARGE, NOTED, ONLY_BLOCK, END, FALSE_END, ZERO_CHECKED = range(8)


def build(script):
    """The archive that a script describes. Each step is a byte, a byte with a count, and perhaps some data."""
    archive, blocks, total = bytearray(), [], 0
    while script:
        (field_length, step), count = divmod(script.integer() % 32, 8), script.integer()
        if step in (RAW, ONLY_BLOCK):
            content = script.take(count % 16)
            draft = Draft(b"\0" + content if content else b"", len(content), STREAM, content, b"\0"[: len(content)])
        elif step in (CONSTANT, LARGE):
            size = 1 + count * count if step == CONSTANT or count % 4 or total > MAX_OUTPUT else count << 15 or 1
            payload = bytes([1, count])
            draft, field_length = Draft(payload, size, STREAM, payload[1:] * size, payload), 2 + field_length % 2
        elif step in (NOTED, ZERO_CHECKED):
            payload = script.take(count % 16)
            draft = Draft(payload, 0, NOTE, b"", payload * (step == NOTED))
        else:
            payload = index_payload(blocks)
            if step == FALSE_END:
                start, lie = count // 16, script.take(count % 16)
                payload = payload[:start] + lie + payload[start + len(lie) :]
            draft = Draft(payload, 0, SHORT_INDEX, b"", payload)
        position, final = sum(len(placed.content) for placed in blocks), step in (ONLY_BLOCK, END, FALSE_END)
        if step == FALSE_END:  # a reader that seeks takes the position from the index
            position = sum(int.from_bytes(payload[at : at + 4], "little") for at in range(4, len(payload) - 4, 8))
        draft = draft._replace(field_length=max(field_length + 1, 2 if len(draft.payload) > 255 else 1))
        written, placed = block(draft, position=position, final=final)
        archive += written if blocks else FRAME_START + written
        blocks, total = [] if final else [*blocks, placed], total + draft.size
    return bytes(archive)


def seeds():
    scripts = [
        [ONLY_BLOCK, 3, *b"abc", RAW, 2, *b"de", NOTED, 1, 0, CONSTANT, 30, END, 0, END, 0],
        [CONSTANT, 255] * 6 + [END, 0, ONLY_BLOCK, 0],
        [LARGE, 128, RAW, 1, 7, LARGE, 4, END, 0],
        [RAW, 1, 7] * 70 + [END, 0],
        [CONSTANT, 9, CONSTANT, 8, FALSE_END, 16 * 4 + 1, 90],
    ]
    how = bytes([0, 6, 4, 40, 200, 1, 0, 90, 0, 130, 60, 3, 250])
    yield from (bytes([SCRIPTED | damage]) + how + bytes(script) for script in scripts for damage in (0, FLIPPED, CUT))
    archives = [golden.load(name) for name in golden.entries() if name.startswith("frames/")]
    archives += [huffpack.compress(prose(700), order=1), golden.load("arrays/signal")]
    yield from (b"\0" + how + archive for archive in archives if len(archive) < MAX_SIZE - HEADER_SIZE)


def decompress_in_pieces(archive, step, max_length, threads):
    parts, pieces, unused = [], Choices(archive), b""
    while True:
        decompressor = Decompressor(threads=threads)
        parts.append(decompressor.decompress(unused, max_length))
        while not decompressor.eof:
            if decompressor.needs_input and not pieces:
                return REFUSED
            starved = decompressor.needs_input
            parts.append(decompressor.decompress(exact(pieces.take(step * starved)), max_length))
            assert starved or parts[-1], "needs_input is false, but nothing comes"
            assert max_length < 0 or len(parts[-1]) <= max_length
        if not (unused := decompressor.unused_data) and not pieces:
            return b"".join(parts)


def stream(archive, step, threads):
    source, sink = io.BytesIO(archive), io.BytesIO()
    decompress_stream(lambda buffer: source.readinto(buffer[:step]), sink.write, threads=threads)
    return sink.getvalue()


def read_whole(archive, threads):
    with huffpack.open(io.BytesIO(archive), threads=threads) as file:
        return file.read()


def check_seeks(archive, moves, content, is_valid):
    """Whatever a seek and a read return lies there in `content`, if that is known. A valid archive never fails."""
    span = 1 << 23 if content is REFUSED else len(content) + 2
    with huffpack.open(io.BytesIO(archive), threads=1) as file:
        while moves:
            offset, how = moves.integer() * span // 255, moves.integer()
            count = how << 12 if how % 8 == 7 else how
            try:
                start = (
                    file.seek(-min(offset, file.seek(0, io.SEEK_END)), io.SEEK_END) if how & 1 else file.seek(offset)
                )
                part = file.read(count)
            except HuffpackError:
                assert not is_valid
                continue
            assert content is REFUSED or part == content[start : start + len(part)]
            assert not is_valid or len(part) == max(0, min(count, len(content) - start))
            assert not is_valid or how & 1 or start == min(offset, len(content))


def check(data):
    choices = Choices(data)
    options, place, step, limit = choices.integer(), choices.integer(2), choices.integer() + 1, choices.integer()
    moves, threads = Choices(choices.take(HEADER_SIZE - choices.offset)), 2 if options & THREADED else 1
    archive = reference(build, choices) if options & SCRIPTED else choices.rest()
    if (whole := outcome(scan_all, archive)) is not REFUSED and whole.size > MAX_OUTPUT:
        assert outcome(decompress, archive, max_output_size=MAX_OUTPUT) is REFUSED
        return

    original = content = outcome(decompress, exact(archive), threads=threads)
    if options & SCRIPTED or len(archive) < 100 > (0 if whole is REFUSED else whole.size):
        assert content == reference(slow.decompress, archive), "the reference decoder disagrees"
    if archive and options & (FLIPPED | CUT):
        at, bit = divmod(place % (8 * len(archive)), 8)
        archive = archive[:at] + (b"" if options & CUT else bytes([archive[at] ^ 1 << bit]) + archive[at + 1 :])
        content = outcome(decompress, exact(archive), max_output_size=MAX_OUTPUT, threads=threads)
        if original is not REFUSED and content is not REFUSED:  # only a cut between two frames goes unnoticed
            assert options & CUT and original.startswith(content)
        elif original is REFUSED:
            original = content

    size = 0 if content is REFUSED else len(content)
    max_length = max(limit, size // 16, 1) if limit and content is not REFUSED else -1
    step = max(step, len(archive) // 64)
    assert outcome(decompress_in_pieces, archive, step, max_length, threads) == content
    assert outcome(stream, archive, step, threads) == content
    assert outcome(read_whole, archive, threads) == content
    assert native.decompress(archive, size) == content
    check_seeks(archive, moves, original if content is REFUSED else content, content is not REFUSED)
