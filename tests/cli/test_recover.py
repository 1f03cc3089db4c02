"""--recover gives every block that passes its check, and names the rest."""

import random
import subprocess
import sys

import pytest

from huffpack import compress
from huffpack.core.frames.recovery import Gap, Recovery
from tests import golden
from tests.compression.files.test_seek import in_small_blocks
from tests.compression.files.test_versions import boundaries, marked, splices
from tests.reference import forge
from tests.samples import noise, prose

BLOCK = 1 << 18
DATA = prose(5 * BLOCK + 1234)
ARCHIVE = compress(DATA)
STARTS = boundaries(ARCHIVE)


class Stored:
    def __init__(self, data):
        self.data, self.length = bytes(data), len(data)

    def read(self, offset, length):
        return self.data[offset : offset + length]


def recover(archive):
    parts = list(Recovery(Stored(archive)))
    return b"".join(part for part in parts if isinstance(part, bytes)), [p for p in parts if isinstance(p, Gap)]


def without(*lost):
    return b"".join(DATA[i * BLOCK :][:BLOCK] for i in range(6) if i not in lost)


def overwritten(archive, start, patch):
    return archive[:start] + patch + archive[start + len(patch) :]


@pytest.mark.parametrize("name", [name for name, entry in golden.entries().items() if not {"error", "base"} & {*entry}])
def test_whole_archives_have_no_gap(name):
    content, gaps = recover(golden.load(name))
    assert golden.fingerprint(content).items() <= golden.entries()[name].items()
    assert gaps == []


@pytest.mark.parametrize("block", range(6))
@pytest.mark.parametrize("where", [0, 2, 5, 100])
def test_one_damaged_block(block, where):
    place = STARTS[block] + where
    content, (gap,) = recover(overwritten(ARCHIVE, place, bytes([ARCHIVE[place] ^ 0x5A])))
    assert content == without(block)
    assert (gap.offset, gap.end, gap.recovered) == (STARTS[block], STARTS[block + 1], block * BLOCK)
    assert gap.lost == len(DATA) - len(content)


@pytest.mark.parametrize("patch", [b"", bytes(200_000), noise(200_000), noise(77)], ids=len)
def test_damage_that_shifts_what_follows(patch):
    content, (gap,) = recover(ARCHIVE[: STARTS[1] + 50] + patch + ARCHIVE[STARTS[3] - 50 :])
    assert (content, gap.lost) == (without(1, 2), 2 * BLOCK)


def test_a_lone_block_between_gaps_and_a_lost_head():
    damaged = overwritten(overwritten(ARCHIVE, 0, bytes(20)), STARTS[2], bytes(20))[: STARTS[4] + 9]
    content, gaps = recover(damaged)
    assert (content, [gap.lost for gap in gaps]) == (without(0, 2, 4, 5), [BLOCK, BLOCK, None])


def test_no_damage_to_small_blocks_gives_a_false_byte():
    lines = [f"{i:04} ".encode() * 8 for i in range(60)]
    archive, rng = in_small_blocks(b"".join(lines), 40), random.Random(0)
    for _ in range(300):
        damaged = archive
        for _ in range(3):
            damaged = overwritten(damaged, rng.randrange(len(archive)), rng.randbytes(rng.randrange(1, 9)))
        found = [part for part in Recovery(Stored(damaged)) if isinstance(part, bytes)]
        assert found == [line for line in lines if line in found]
        assert len(found) >= 54


def test_positions_past_4_gib():
    drafts = [forge.Draft(b"\1" + bytes([i]), 1 << 23, content=bytes([i]) * (1 << 23)) for i in range(2)]
    blocks = [forge.block(draft, position=(1 << 32) + (i + 3 << 23))[0] for i, draft in enumerate(drafts)]
    content, gaps = recover(b"junk" + b"".join(blocks))
    assert (len(content), gaps[0].lost) == (2 << 23, (1 << 32) + (3 << 23))


def test_an_archive_inside_a_damaged_block_is_not_content():
    data = noise(1000) + compress(b"inner") + noise(2 * BLOCK, 1)
    archive = compress(data)
    assert compress(b"inner") in archive
    for place in (6, 100):
        assert recover(overwritten(archive, place, b"\xff\xff"))[0] == data[BLOCK:]


def test_frames_after_a_killed_append(cli, folder):
    later = [prose(5000, seed) for seed in range(4)]
    (folder / "log.huff").write_bytes(compress(b"first") + ARCHIVE[: STARTS[2] + 99] + b"".join(map(compress, later)))
    status, _, (line,) = cli("-dc log.huff")
    assert status == 1
    assert "--recover" in line
    status, out, (line,) = cli("-dc --recover log.huff")
    assert (status, out) == (1, b"first" + DATA[: 2 * BLOCK] + b"".join(later))
    assert f"at byte {5 + 2 * BLOCK:,} of the output" in line


def test_the_source_stays(cli, folder, names):
    damaged = overwritten(ARCHIVE, STARTS[1] + 99, b"oops")
    (folder / "a.huff").write_bytes(damaged)
    status, _, (line,) = cli("-d --recover -q a.huff")
    assert (status, (folder / "a").read_bytes()) == (1, without(1))
    assert "original bytes 262,144 to 524,287 are lost" in line
    assert cli("-d --recover --rm -f a.huff")[0] == 2
    assert cli("-d --recover -f a.huff -o a.huff")[0] == 1
    assert (names(), (folder / "a.huff").read_bytes()) == (["a", "a.huff"], damaged)


def test_a_whole_archive_and_no_archive(cli, folder, names):
    (folder / "a.huff").write_bytes(ARCHIVE)
    assert cli("--recover -c a.huff") == (0, DATA, [])
    (folder / "b.huff").write_bytes(noise(100_000))
    status, _, lines = cli("-d --recover b.huff")
    assert (status, names()) == (1, ["a.huff", "b.huff"])
    assert "nothing to recover" in lines[-1]


def test_two_versions_are_named(cli, folder):
    (folder / "a.huff").write_bytes(splices(compress(marked(1 << 20, 1)), compress(marked(1 << 20, 2)))[1])
    status, out, (line,) = cli("-dc --recover a.huff")
    assert (status, len(out)) == (1, 1 << 20)
    assert "two versions" in line


def test_from_a_pipe():
    command = [sys.executable, "-m", "huffpack", "-d", "--recover"]
    done = subprocess.run(command, input=overwritten(ARCHIVE, STARTS[3], bytes(9)), capture_output=True)
    assert (done.returncode, done.stdout) == (1, without(3))


def false_header(rng, kind):
    return bytes([0x40 | kind]) + ((1 << 23) - rng.randrange(1 << 16)).to_bytes(3, "little")


NEAR_HEADERS = {
    "one letter": lambda rng: b"A" * 13,
    "constant blocks": lambda rng: false_header(rng, 1) + b"\2\0\0\1x" + rng.randbytes(4),
    "frames of those": lambda rng: b"\x89HUF\1" + false_header(rng, 1) + b"\2\0\0\1x" + rng.randbytes(4),
}


@pytest.mark.parametrize("name", NEAR_HEADERS)
def test_false_blocks_cost_a_limited_amount_and_hide_no_true_one(name):
    """Each claims megabytes. To decode them all would take minutes."""
    rng = random.Random(0)
    false = b"".join(NEAR_HEADERS[name](rng) for _ in range(2)) * 50_000
    content, _ = recover(ARCHIVE[:100] + false + bytes(1 << 20) + ARCHIVE[100:])
    assert content == without(0)


def test_a_false_block_that_looks_far_ahead_does_not_spend_the_time_of_true_ones():
    sizes = random.Random(0).choices(range(1 << 19, 1 << 20), k=1 << 18)
    false = b"".join(b"A" + size.to_bytes(3, "little") + (size + 1).to_bytes(3, "little") + b"\0" for size in sizes)
    assert recover(ARCHIVE[:100] + false + ARCHIVE[100:])[0] == without(0)


def test_the_archive_is_read_about_once():
    class Counting(Stored):
        total = 0

        def read(self, offset, length):
            self.total += length
            return super().read(offset, length)

    stored = Counting(noise(1 << 20) * 24)
    assert [type(part) for part in Recovery(stored)] == [Gap]
    assert stored.total < 2.1 * stored.length


def test_an_inner_archive_that_needs_a_base_does_not_end_recovery(cli, folder):
    data = noise(1000) + golden.load("bases/guided") + noise(2 * BLOCK, 1)
    (folder / "a.huff").write_bytes(overwritten(compress(data), 6, b"\xff\xff"))
    status, out, (line,) = cli("-dc --recover a.huff")
    assert (status, out, "are damaged" in line) == (1, data[BLOCK:], True)
