"""Runs of zeros come back as holes, wherever that leaves the same content."""

import io
import os
import subprocess
import sys

import pytest

from huffpack import compress, decompress_file

MIB = 1 << 20
SPARSE = [bytes(4 * MIB), b"head" + bytes(4 * MIB + 5), bytes(2 * MIB - 1) + b"middle" + bytes(2 * MIB) + b"tail"]


@pytest.mark.parametrize("data", SPARSE, ids=["all", "end", "start"])
@pytest.mark.parametrize("way", ["path", "object", "command", "stdout"])
def test_zeros_take_no_room(tmp_path, data, way):
    archive, target = tmp_path / "a.huff", tmp_path / "a"
    archive.write_bytes(compress(data))
    with target.open("wb") as file:
        file.truncate(MIB)
        if getattr(target.stat(), "st_blocks", 1):
            pytest.skip("needs a file system with holes")
    with open(os.devnull, "wb") if way in ("path", "command") else target.open("wb") as file:
        if way in ("path", "object"):
            decompress_file(archive, target if way == "path" else file, overwrite=True)
        else:
            flags = "-dc" if way == "stdout" else "-df"
            subprocess.run([sys.executable, "-m", "huffpack", flags, archive], stdout=file, check=True)
    assert target.read_bytes() == data
    assert target.stat().st_blocks * 512 < MIB // 4


@pytest.mark.parametrize("mode", ["ab", "r+b"])
def test_older_content_never_shows_through(tmp_path, mode):
    (target := tmp_path / "a").write_bytes(old := b"x" * MIB)
    with target.open(mode) as file:
        decompress_file(io.BytesIO(compress(SPARSE[2])), file)
    assert target.read_bytes() == (old if mode == "ab" else b"") + SPARSE[2]
