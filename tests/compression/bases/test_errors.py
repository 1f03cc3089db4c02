"""A base that is missing, wrong or in the way."""

import hashlib
import io
import os
import re

import pytest

import huffpack
from huffpack import HuffpackError
from tests.compression.bases.versions import against, fine_tune, original, restored
from tests.compression.containers.files import packed, saved

OLD, NEW = saved(original()), saved(fine_tune(original()))
NEEDED = re.escape(
    f"old.safetensors ({len(OLD):,} bytes, tail SHA-256 {hashlib.sha256(OLD[-65536:]).hexdigest()[:12]})"
)


@pytest.fixture
def base(tmp_path):
    (tmp_path / "old.safetensors").write_bytes(OLD)
    return tmp_path / "old.safetensors"


def read_from_the_middle(archive):
    with huffpack.open(io.BytesIO(huffpack.compress(b"a frame before it") + archive)) as file:
        file.seek(1_200_000)
        file.read(10)


def with_dask(archive):
    dask, fsspec = pytest.importorskip("huffpack.dask"), pytest.importorskip("fsspec")
    fsspec.filesystem("memory").pipe("needs-a-base.huff", archive)
    dask.decompress_file("memory://needs-a-base.huff", "memory://never-written", scheduler="synchronous")


READERS = {
    "decompress": huffpack.decompress,
    "decompress_into": lambda archive: huffpack.decompress_into(archive, bytearray(len(NEW))),
    "decompress_file": lambda archive: huffpack.decompress_file(io.BytesIO(archive), io.BytesIO()),
    "Decompressor": lambda archive: huffpack.Decompressor().decompress(archive),
    "open": lambda archive: huffpack.open(io.BytesIO(archive)).read(),
    "seek": read_from_the_middle,
    "open_tensors": lambda archive: huffpack.open_tensors(io.BytesIO(archive)),
    "dask": with_dask,
}


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_describes_the_missing_base(reader, base):
    with pytest.raises(HuffpackError, match=f"needs its base, {NEEDED}"):
        READERS[reader](against(NEW, base))


@pytest.mark.parametrize("wrong", [NEW, OLD[:-1], OLD[:999_999] + b"?" + OLD[1_000_000:], b""], ids=len)
def test_a_wrong_base_is_no_damage(wrong, base, tmp_path):
    archive = against(NEW, base)
    with pytest.raises(HuffpackError, match=f"^wrong base: the data needs {NEEDED}, not "):
        huffpack.decompress_file(io.BytesIO(archive), tmp_path / "out", base=io.BytesIO(wrong))
    assert not (tmp_path / "out").exists()


def test_damage_is_no_wrong_base():
    archive = against(NEW, OLD)
    for place in [*range(5, 160), *range(160, len(archive), 20_011)]:
        with pytest.raises(HuffpackError) as caught:
            restored(archive[:place] + bytes([archive[place] ^ 4]) + archive[place + 1 :], OLD)
        assert "base" not in str(caught.value)


def test_a_base_that_needs_a_base_is_refused_by_name(base, tmp_path):
    (tmp_path / "second.huff").write_bytes(against(NEW, base))
    for given in tmp_path / "second.huff", tmp_path:
        with pytest.raises(HuffpackError, match=f"second.huff needs a base of its own, {NEEDED}"):
            packed(NEW, base=given)


def test_a_damaged_base_is_named(tmp_path):
    plain = packed(OLD)
    (tmp_path / "old.huff").write_bytes(plain[:500_000] + b"?" + plain[500_001:])
    with pytest.raises(HuffpackError, match=r"the base .*old.huff cannot be read: damaged"):
        restored(against(NEW, OLD), tmp_path / "old.huff")


@pytest.mark.parametrize("convert", [huffpack.compress_file, huffpack.decompress_file])
def test_the_base_is_never_the_target(convert, base, tmp_path):
    source = against(NEW, base)
    (os.link if os.name == "nt" else os.symlink)(base, tmp_path / "link")
    with open(base, "ab") as appending:
        for target, given in (base, base), (tmp_path / "link", base), (appending, base), (tmp_path / "new", tmp_path):
            with pytest.raises(OSError, match="belongs to the base"):
                convert(io.BytesIO(source), target, base=given, overwrite=True)
    assert base.read_bytes() == OLD


@pytest.mark.parametrize("by_path", [True, False])
def test_a_base_that_changes_meanwhile_leaves_no_result(base, tmp_path, by_path):
    class Meddling(io.BytesIO):
        def read1(self, size=-1):
            if self.tell() > 100_000:
                base.write_bytes(NEW + b"longer")
            return super().read1(size)

    with base.open("rb") as file, pytest.raises(OSError, match="changed while it was read"):
        huffpack.compress_file(Meddling(NEW), tmp_path / "out", base=base if by_path else file)
    assert not (tmp_path / "out").exists()


def test_a_wrong_base_with_the_right_tail_is_told_apart():
    archive = packed(NEW, base=io.BytesIO(OLD))
    with pytest.raises(HuffpackError, match=r"the tails agree, but the rest differs$"):
        restored(archive, io.BytesIO(NEW[:-65536] + OLD[-65536:]))
    with pytest.raises(HuffpackError, match=r"^wrong base: .*\)$"):
        restored(archive, io.BytesIO(OLD[:-1000] + bytes(1000)))


def test_a_file_object_serves_twice_but_not_as_source_or_target():
    base = io.BytesIO(OLD)
    assert restored(packed(NEW, base=base), base) == NEW
    for ends in (base, io.BytesIO()), (io.BytesIO(NEW), base):
        with pytest.raises(ValueError, match="of its own"):
            huffpack.compress_file(*ends, base=base)
    assert base.getvalue() == OLD
