"""The safety rules that the library, the command and Dask share."""

from __future__ import annotations

import errno
import io
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, Literal, TypeAlias

    from _typeshed import StrOrBytesPath
    from typing_extensions import TypeIs

    Status: TypeAlias = os.stat_result | Mapping[str, Any]
    """What is known of a file at one moment: from `os.stat`, or from the `info` of an fsspec file system."""

_VERSION_KEYS = {"size", "ino", "mtime", "created", "updated", "generation", "etag", "lastmodified", "modify"}
"""What fsspec's file systems call the facts that change with a file's content. An access time changes anyway."""


def is_path(file: object) -> TypeIs[StrOrBytesPath]:
    return isinstance(file, (str, bytes, os.PathLike))


def check_path_or_file(file: object, method: Literal["read", "write"]) -> None:
    """Raise TypeError unless `file` is a path, or a binary file object that has this method."""
    if not is_path(file) and (not hasattr(file, method) or isinstance(file, io.TextIOBase)):
        advice = "; open it in binary mode" if isinstance(file, io.TextIOBase) else ""
        raise TypeError(f"expected a path or a binary file object, not {type(file).__name__}{advice}")


def version_of(status: Status) -> object:
    """The facts that change with a file's content.

    The ctime is among them, since it alone shows an edit that has put the mtime back. It also moves when the file gets
    a new name or mode, which cannot be told from such an edit.
    """
    if isinstance(status, os.stat_result):
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return {key: fact for key, fact in status.items() if key.lower().replace("-", "").replace("_", "") in _VERSION_KEYS}


def has_changed(now: Status, before: Status) -> bool:
    return version_of(now) != version_of(before)


def source_changed(name: object, consequence: str = "") -> OSError:
    """The error for a source that `has_changed`. `consequence` continues its sentence."""
    return OSError(errno.EBUSY, f"changed while it was read{consequence}", name)


def refuse_own_input(name: object, output: Status, inputs: Iterable[Status]) -> None:
    """Raise OSError if writing to `output` would destroy one of the `inputs`, under whatever name."""
    if any(_share_data(output, source) for source in inputs):
        raise OSError(errno.EINVAL, "is both the input and the output", name)


def _share_data(one: Status, other: Status) -> bool:
    if isinstance(one, os.stat_result) and isinstance(other, os.stat_result):
        # A terminal or /dev/null may well be both an input and an output.
        return (stat.S_ISREG(one.st_mode) or stat.S_ISBLK(one.st_mode)) and os.path.samestat(one, other)
    if isinstance(one, os.stat_result) or isinstance(other, os.stat_result):
        return False
    # An object store has no inode numbers, and two of its files may agree in all but their names.
    return version_of(one) == version_of(other) and ("ino" in one or one["name"] == other["name"])
