"""Finds the files of a model in a compressed folder, by the names that Hugging Face gives them."""

from __future__ import annotations

import errno
import io
import json
import os
import re
import shutil
from typing import TYPE_CHECKING

from huffpack.compression.bases.files import SUFFIX, Base
from huffpack.compression.containers.safetensors import MAX_JSON_VALUES, has_too_many_values
from huffpack.compression.files.whole import decompress_file
from huffpack.errors import HuffpackError

if TYPE_CHECKING:
    from pathlib import Path

MAX_INDEX = 64 << 20
"""The largest models have indexes of about 10 MB."""

_NUMBERED = re.compile(r"(.*)-\d+-of-(\d+)(\..*)")


def original_names(folder: Path) -> set[str]:
    """The names of the files once they are restored. Hidden ones, such as macOS adds, are left out."""
    return {name.removesuffix(SUFFIX) for name in os.listdir(folder) if not name.startswith(".")}


def archive_of(path: Path) -> Path:
    return path.with_name(path.name + SUFFIX)


def find_shards(
    folder: Path, base: Base | None, weights: str = "model.safetensors", variant: str | None = None
) -> dict[Path, set[str]]:
    """The archives of a model's weights, each with the tensors that an index says it has. Empty if there are none.

    As in transformers, the file called `weights` goes before its index, and a `variant` stands before the extension.
    """
    names = original_names(folder)
    for name, is_index in (weights, False), (f"{weights}.index.json", True):
        stem, extension = os.path.splitext(name)
        if (name := f"{stem}.{variant}{extension}" if variant else name) in names:
            return _archives(folder, _read_index(folder / name, base) if is_index else {name: set()})
    return {}


def find_any_shards(folder: Path, base: Base | None) -> dict[Path, set[str]]:
    """`find_shards`, or else all the .safetensors files of the folder."""
    if shards := find_shards(folder, base):
        return shards
    names = sorted(name for name in original_names(folder) if name.endswith(".safetensors"))
    if not names:
        raise FileNotFoundError(errno.ENOENT, f"the folder has no .safetensors{SUFFIX} file", str(folder))
    series = [(found[1], int(found[2]), found[3]) for name in names if (found := _NUMBERED.fullmatch(name))]
    for stem, count, extension in set(series):
        if (present := series.count((stem, count, extension))) < count:
            raise FileNotFoundError(errno.ENOENT, f"the folder has {present} of the {count} shards", str(folder / stem))
    return _archives(folder, {name: set() for name in names})


def _archives(folder: Path, shards: dict[str, set[str]]) -> dict[Path, set[str]]:
    for name in shards:
        if not (archive := archive_of(folder / name)).exists():
            fault = "is not compressed" if (folder / name).exists() else "is missing"
            raise FileNotFoundError(errno.ENOENT, f"a file of the model {fault}", str(archive))
    return {archive_of(folder / name): shards[name] for name in sorted(shards)}


class _IndexText(io.BytesIO):
    def write(self, data: object, /) -> int:
        count = super().write(data)  # type: ignore[arg-type]
        if self.tell() > MAX_INDEX:
            raise HuffpackError(f"the index of the shards is longer than {MAX_INDEX >> 20} MiB")
        return count


def _read_index(path: Path, base: Base | None) -> dict[str, set[str]]:
    content = _IndexText()
    if archive_of(path).exists():
        decompress_file(archive_of(path), content, base=base)
    else:
        with path.open("rb") as file:
            shutil.copyfileobj(file, content)
    if has_too_many_values(content.getvalue().decode("latin-1")):
        raise HuffpackError(f"the index of the shards has more than {MAX_JSON_VALUES:,} values")
    shards: dict[str, set[str]] = {}
    try:
        for tensor, name in json.loads(content.getvalue())["weight_map"].items():
            shards.setdefault(name, set()).add(tensor)
        if not shards or any(os.path.basename(name) != name or name in ("", ".", "..") for name in shards):
            raise ValueError
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise HuffpackError(f"{path} is not an index of the shards in its folder") from None
    return shards
