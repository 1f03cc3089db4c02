"""Archives that the encoder never makes. huffpack and the reference decoder must agree on each."""

import itertools
import random

import pytest

import huffpack
from tests import reference, samples
from tests.core.streams import chunks
from tests.reference.forge import FRAME_START, Draft, block, frame
from tests.reference.frames import NOTE, read_frame, read_payload
from tests.support import guarded


def random_stream(rng, n):
    tree = chunks.random_tree(rng)
    content = chunks.random_symbols(rng, tree, n)
    if rng.randrange(3):
        return chunks.new_tree(tree, content)
    return chunks.sparse(
        content[0],
        content,
        rng.choice([chunks.raw, lambda mask: chunks.sparse(0, mask)]),
        lambda others: chunks.new_tree(tree, others) if others else chunks.Chunks(),
    )


def damage(rng, payload):
    """Small changes, mostly near the start, where the tables are."""
    payload = bytearray(payload)
    at = min(rng.randrange(len(payload)), rng.randrange(len(payload)))
    match rng.randrange(6):
        case 0:
            del payload[at]
        case 1:
            payload.insert(at, rng.randrange(256))
        case 2:
            payload[at] = rng.randrange(256)
        case 3:
            payload[at : at + 2] = payload[at : at + 2][::-1]
        case _:
            payload[at] ^= 1 << rng.randrange(8)
    return bytes(payload)


def judge(payload, size):
    """An archive of this payload, and its content by the reference decoder, or None."""
    reader = reference.Reader(payload)
    try:
        content = read_payload(1, reader, size)
    except reference.FormatError:
        content = None
    archive = frame(Draft(payload, size, content=content or b"", description=reader.description))
    return archive, None if reader.remaining else content


@pytest.fixture(scope="module")
def valid_streams():
    rng = random.Random(0)
    return [random_stream(rng, rng.choice([1, 63, 64, 65, rng.randrange(1, 600)])) for _ in range(200)]


@pytest.fixture(scope="module")
def damaged_streams(valid_streams):
    rng = random.Random(1)
    streams = [(stream.payload, len(stream.content)) for stream in valid_streams if len(stream.payload) < 200]
    return [judge(damage(rng, payload), size) for payload, size in streams for _ in range(15)]


def test_the_reference_decodes_any_valid_tree(valid_streams):
    for stream in valid_streams:
        assert reference.decompress(frame(stream.draft())) == stream.content


def test_any_valid_tree_decodes(valid_streams, kernel):
    for stream in valid_streams:
        assert huffpack.decompress(frame(stream.draft())) == stream.content


def test_damaged_payloads_get_the_verdict_of_the_reference(damaged_streams, kernel):
    assert 0.1 < sum(content is None for _, content in damaged_streams) / len(damaged_streams) < 0.9
    for archive, content in damaged_streams:
        if content is None:
            # Not "fails its checksum": the broken rule itself must be noticed.
            with pytest.raises(huffpack.HuffpackError, match="does not decode"):
                huffpack.decompress(archive)
        else:
            assert huffpack.decompress(archive) == content


def test_damaged_payloads_stay_inside_their_buffers(damaged_streams, kernel):
    room_in, room_out = guarded(bytes(1000)), guarded(bytes(1000))
    for archive, content in damaged_streams:
        room_in[-len(archive) :] = archive
        if content is None:
            with pytest.raises(huffpack.HuffpackError):
                huffpack.decompress_into(room_in[-len(archive) :], room_out)
        else:
            huffpack.decompress_into(room_in[-len(archive) :], room_out[-len(content) :])
            assert room_out[-len(content) :] == content


@pytest.fixture(scope="module", params=["left", "right", "middle"])
def deepest_chunk(request):
    """The longest chunk, nearly all of it in one list that runs down a tree of depth 15: the most scratch memory."""
    ladder = [*range(1, 16), 15]
    depths = {"right": ladder, "left": ladder[::-1], "middle": [*ladder[:14:2], 15, 15, *ladder[13::-2]]}[request.param]
    tree = chunks.Tree([(depth, 1) for depth in depths], [[2 * i, 2 * i + 1] for i in range(16)])
    content = bytes(range(32)).ljust(2**16 - 1, bytes([2 * depths.index(15)]))
    return frame(chunks.new_tree(tree, content).draft()), content


def test_the_deepest_tree_decodes_the_longest_chunk(deepest_chunk, kernel):
    archive, content = deepest_chunk
    assert huffpack.decompress(archive) == content


def split_frame(archive):
    """The blocks of one frame, as they are stored."""
    ends = itertools.accumulate([block.length for block in read_frame(reference.Reader(archive))[:-1]], initial=5)
    return [archive[start:end] for start, end in itertools.pairwise([*ends, None])]


@pytest.mark.parametrize(
    "drafts",
    [
        [chunks.raw(word).draft() for word in (b"one", b"two", b"six")],
        [chunks.raw(b"same").draft()] * 3,
        [Draft(b"a", 0, NOTE), Draft(b"b", 0, NOTE), Draft(b"", 0)],
    ],
    ids=["different", "equal", "empty"],
)
def test_missing_repeated_and_reordered_blocks_are_refused(drafts):
    blocks = split_frame(frame(*drafts))
    assert huffpack.decompress(FRAME_START + b"".join(blocks)) == reference.decompress(frame(*drafts))
    for count in range(6):
        for arrangement in itertools.product(blocks, repeat=count):
            if list(arrangement) != blocks:
                with pytest.raises(huffpack.HuffpackError):
                    huffpack.decompress(FRAME_START + b"".join(arrangement))


def test_a_block_from_the_same_place_in_another_archive_is_refused():
    ours, theirs = (split_frame(frame(*[chunks.raw(word).draft()] * 3)) for word in (b"ours", b"them"))
    for mixture in itertools.product(*zip(ours, theirs, strict=True)):
        if list(mixture) not in (ours, theirs):
            with pytest.raises(huffpack.HuffpackError, match="index"):
                huffpack.decompress(FRAME_START + b"".join(mixture))


def test_a_span_also_ends_by_its_length():
    drafts = [Draft(bytes(2**22 - 11), 0, NOTE), chunks.raw(b"next").draft()]
    assert huffpack.decompress(frame(*drafts)) == b"next"


def test_other_versions_need_a_newer_huffpack():
    archive = bytearray(huffpack.compress(samples.prose(100)))
    for archive[4] in {*range(256)} - {1}:
        with pytest.raises(huffpack.HuffpackError, match="newer huffpack"):
            huffpack.decompress(archive)


@pytest.mark.parametrize("block_type", [5, *range(9, 32)])
def test_other_block_types_need_a_newer_huffpack(block_type):
    known = chunks.raw(b"known").draft()
    future = known._replace(type=block_type)
    for archive in frame(future), frame(known, future), frame(known) + FRAME_START + block(future)[0]:
        with pytest.raises(huffpack.HuffpackError, match="newer huffpack"):
            huffpack.decompress(archive)
        with pytest.raises(reference.NewerFormatError):
            reference.decompress(archive)
