"""Recovery, of any bytes or of an archive that a script builds and then damages.

Whatever it gives of a damaged archive must be one of its blocks, and it must give all that lie before the damage.
"""

import random
from types import SimpleNamespace

from huffpack import Compressor, compress, decompress
from huffpack.core.frames.recovery import Gap, Recovery
from tests import golden
from tests.core.deltas import payloads
from tests.fuzz import frames
from tests.fuzz.support import REFUSED, Choices, exact, outcome, reference
from tests.samples import prose

MAX_SIZE = 600
MAX_OUTPUT = 1 << 22
TOKENS = [b"\x89HUF\1", b"AAAAAAAA"]
AS_IT_IS, SCRIPTED, READY = range(3)
FLIP, ZEROS, NOISE, DELETION, INSERTION, CUT, REPEAT = range(7)
BASES = [payloads.BASE, payloads.BASE[:-1] + b"?", None]


def flushed(pieces, level=0):
    compressor = Compressor(level=level)
    parts = [compressor.compress(piece) + compressor.flush(Compressor.FLUSH_BLOCK) for piece in pieces]
    return b"".join(parts) + compressor.flush()


ARCHIVES = [
    flushed([prose(40, seed) for seed in range(30)]),
    flushed([prose(30 * seed, seed) * 3 for seed in range(8)], level=1) + compress(b"last"),
    payloads.archive(*(payloads.draft(0, 0, size=4, offset=offset) for offset in (0, 12, 4, 12, 12, 8))),
    golden.load("frames/three-frames") + golden.load("frames/notes-and-empty-blocks"),
]


def seeds():
    for kind in range(7):
        damage = bytes([1, kind, 60, 0, 9, 1, 2])
        yield from (bytes([READY, number % 2]) + damage + bytes([number]) for number in range(len(ARCHIVES)))
        yield bytes([SCRIPTED, 0]) + damage + bytes([frames.CONSTANT, 9] * 9 + [frames.END, 0])
    names = ["frames/two-blocks", "indexes/one-span", "matches/overlap", "arrays/decimal-signs", "bases/guided"]
    yield from (bytes([AS_IT_IS, 0, 0]) + b"junk" + golden.load(name)[5:] + golden.load(name) for name in names)


def damage(archive, step):
    """The damaged archive, and how many bytes at its start are as they were."""
    kind, at, count = step.integer() % 7, step.integer(2) % (len(archive) + 1), step.integer()
    before, after, other = archive[:at], archive[at:], step.integer(2)
    if kind == FLIP and after:
        return before + bytes([after[0] ^ 1 << count % 8]) + after[1:], at
    if kind == REPEAT:
        return before + archive[other % (len(archive) + 1) :][:count] + after, at
    patch = bytes(count) if kind == ZEROS else random.Random(other).randbytes(count * (kind != DELETION))
    return before + (b"" if kind == CUT else patch + after[count * (kind != INSERTION) :]), at


def recover(archive, base):
    """The blocks and the gaps, or None if there is too much content."""
    partners = base and SimpleNamespace(fetch=lambda _, offset, size: exact(base[offset:][:size]), describe=str)
    stored = SimpleNamespace(length=len(archive), read=lambda offset, size: exact(archive[offset : offset + size]))
    blocks, gaps, size, end = [], [], 0, 0
    for part in Recovery(stored, partners):
        if isinstance(part, Gap):
            assert end <= part.offset <= part.end <= len(archive) and part.recovered == size
            gaps.append(part)
            end = part.end
        else:
            blocks.append(part)
            if (size := size + len(part)) > MAX_OUTPUT:
                return None
    return blocks, gaps


def check(data):
    choices = Choices(data)
    source, base = choices.integer() % 3, choices.pick(BASES)
    steps = [Choices(choices.take(6)) for _ in range(choices.integer() % 5)]
    if source == AS_IT_IS:
        archive = choices.rest()
    else:
        archive = choices.pick(ARCHIVES) if source == READY else reference(frames.build, choices)
    if not (whole := recover(archive, base)):
        return
    if (content := outcome(decompress, archive, max_output_size=MAX_OUTPUT)) is not REFUSED:
        assert (b"".join(whole[0]), whole[1]) == (content, [])
    damaged, intact = archive, len(archive)
    for step in steps:
        damaged, at = damage(damaged, step)
        intact = min(intact, at)
    if steps and (found := recover(damaged, base)) and source == READY:
        assert set(found[0]) <= set(recover(archive, payloads.BASE)[0]), "a false block"
        before = [] if whole[1] else recover(archive[:intact], base)[0]
        assert found[0][: len(before)] == before
