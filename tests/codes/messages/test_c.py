"""The file from `to_c`, compiled with warnings as errors and run under the sanitizers."""

import io
import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from huffpack import MessageCodec
from tests.fuzz.support import REFUSED, reference
from tests.reference import messages
from tests.samples import log_lines, noise

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler named cc")

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wmissing-prototypes", "-Werror"]
SANITIZED = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
NO_ROOM, NOT_A_MESSAGE = -1, -2
LINES = log_lines(300, seed=1)
CONTENTS = [
    *LINES,
    *(line[start:] + noise(start % 5, start) for start, line in enumerate(LINES[:80])),
    *(noise(size, size) for size in range(40)),
    *(b"x" * size for size in (1, 254, 255, 256, 1000)),
    b"".join(LINES),
    "\ud800 готово".encode("utf-8", "surrogatepass"),
]
CODECS = {
    "trained": lambda: MessageCodec.train(log_lines(2000)),
    "only bytes": lambda: MessageCodec.train([b""]),
    "extreme lengths": lambda: MessageCodec.from_bytes(messages.forge_codec({b"x" * 255: 1, b"xx": 2}, byte_length=18)),
    "most tokens": lambda: MessageCodec.from_bytes(
        messages.forge_codec({pair.to_bytes(2): 17 for pair in range(65536 - 256)}, byte_length=10)
    ),
}


@pytest.fixture(scope="module", params=CODECS)
def built(request, tmp_path_factory):
    """A codec, and a function that runs (input, capacity) pairs through its C, and gives bytes or an error for each."""
    codec, folder = CODECS[request.param](), tmp_path_factory.mktemp("c")
    (folder / "codec.c").write_text(codec.to_c("codec"), "ascii")
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    environment["ASAN_OPTIONS"] = "detect_leaks=0"
    sources = ["codec.c", Path(__file__).with_name("driver.c")]
    subprocess.run(["cc", *STRICT, *SANITIZED, *sources, "-o", "driver"], cwd=folder, env=environment, check=True)

    def call(operation, jobs):
        requests = b"".join(struct.pack("3i", ord(operation), capacity, len(data)) + data for data, capacity in jobs)
        output = subprocess.run(
            [folder / "driver"], input=requests, env=environment, stdout=subprocess.PIPE, check=True
        )
        answers = io.BytesIO(output.stdout)
        sizes = (struct.unpack("i", answers.read(4))[0] for _ in jobs)
        return [size if size < 0 else answers.read(size) for size in sizes]

    return codec, call


def test_the_same_bytes_as_python(built):
    codec, call = built
    packed = codec.encode_many(CONTENTS)
    assert call("e", [(content, len(content) + 1) for content in CONTENTS]) == packed
    assert call("e", list(zip(CONTENTS, map(len, packed), strict=True))) == packed
    assert call("d", list(zip(packed, map(len, CONTENTS), strict=True))) == CONTENTS


def test_too_little_room(built):
    codec, call = built
    pairs = [(content, codec.encode(content)) for content in CONTENTS if content]
    for operation, jobs in (("e", pairs), ("d", [pair[::-1] for pair in pairs])):
        short = [(given, room) for given, result in jobs for room in (0, len(result) // 2, len(result) - 1)]
        assert set(call(operation, short)) == {NO_ROOM}


def test_damaged_messages(built):
    codec, call = built
    rng, plain = random.Random(0), messages.read_codec(codec.to_bytes())
    damaged = [rng.randbytes(rng.randrange(12)) for _ in range(500)]
    for packed in codec.encode_many(LINES):
        at = rng.randrange(len(packed))
        damaged += [packed[:at], packed + b"\xff", packed[:at] + rng.randbytes(1) + packed[at + 1 :]]
    expected = [reference(messages.decode_content, plain, data) for data in damaged]
    assert REFUSED in expected
    results = call("d", [(data, 1 << 18) for data in damaged])
    assert results == [NOT_A_MESSAGE if content is REFUSED else content for content in expected]
    for result, content in zip(call("d", [(data, 40) for data in damaged]), expected, strict=True):
        assert result in (content, NO_ROOM, NOT_A_MESSAGE)


def test_two_codecs_fit_in_one_file_with_no_data_that_changes(tmp_path):
    (tmp_path / "both.c").write_text(MessageCodec.train(["text"]).to_c("a") + MessageCodec.train(LINES).to_c("B_2"))
    subprocess.run(["cc", *STRICT, "-O2", "-c", "both.c"], cwd=tmp_path, check=True)
    listing = subprocess.run(["nm", "both.o"], cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    symbols = [line.split()[-2:] for line in listing.splitlines()]
    exported = {name.lstrip("_") for kind, name in symbols if kind == "T"}
    assert exported == {"a_encode", "a_decode", "B_2_encode", "B_2_decode"}
    assert not [name for kind, name in symbols if kind in "bBdD" or "alloc" in name]


@pytest.mark.parametrize("name", ["", "2x", "a b", "a;", "é", "_a", "a\n"])
def test_a_name_must_be_an_identifier(name):
    with pytest.raises(ValueError, match="must be a letter"):
        MessageCodec.train([b""]).to_c(name)
