"""Finds the inputs that are not named on the command line: those under a folder, and those in a list."""

from __future__ import annotations

import codecs
import errno
import os
import stat
import sys

from huffpack.cli.archives.inputs import STANDARD, SUFFIX, is_archive_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeAlias

    Identity: TypeAlias = tuple[int, int]


def identity(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


def _is_link(status: os.stat_result) -> bool:
    """A junction of Windows is a link to a folder, though its mode says that it is the folder."""
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)


def listed_paths(list_path: str) -> list[str]:
    """The names in a file: one a line, or ended by NULs as by `find -print0`."""
    with open(0 if list_path == STANDARD else list_path, "rb", closefd=list_path != STANDARD) as file:
        data = file.read()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell saves it
        data = os.fsencode(data.decode("utf-16"))
    names = data.split(b"\0") if b"\0" in data else data.removeprefix(codecs.BOM_UTF8).splitlines()
    paths = (os.fsdecode(name) for name in names if name.strip())
    return [os.path.join(os.curdir, path) if path == STANDARD else path for path in paths]


class Walker:
    """Finds the `archives` under folders, or else the other regular files.

    A folder that links lead to by several ways is entered once, unless each way is to have results of its own, which
    is `every_way`. A link back to a folder above it is never followed.
    """

    def __init__(
        self,
        note: Callable[[str, str], None],
        fail: Callable[[OSError], None],
        *,
        archives: bool,
        follow: bool,
        every_way: bool,
    ) -> None:
        self._note, self._fail = note, fail
        self._archives, self._follow, self._every_way = archives, follow, every_way

    def walk(self, top: str) -> Iterator[tuple[str, os.stat_result]]:
        folders: list[tuple[str, os.stat_result, tuple[Identity, ...]]] = [(top, os.stat(top), ())]
        entered: set[Identity] = set()
        while folders:
            folder, status, above = folders.pop()
            if self._follow and identity(status) in (above if self._every_way else entered):
                self._skip(folder, "leads to a folder that is taken already")
                continue
            entered.add(identity(status))
            entries = list(self._entries(folder))
            inner = [(path, found) for path, found in entries if stat.S_ISDIR(found.st_mode) and not _is_link(found)]
            files = [(path, found) for path, found in entries if self._takes(path, found)]
            if not files and any(self._is_missed_link(path, found, bool(inner)) for path, found in entries):
                self._fail(OSError(errno.EINVAL, "has only links to take; use -L to follow them", folder))
            yield from files
            folders += [(path, found, (*above, identity(status))) for path, found in reversed(inner)]

    def _entries(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            self._fail(error)
            return
        prefix = os.path.join(folder, "")
        for name in names:
            path = prefix + name
            try:
                yield path, os.stat(path, follow_symlinks=self._follow)
            except OSError as error:
                self._fail(error)

    def _takes(self, path: str, found: os.stat_result) -> bool:
        """Whether it is a file to work on. If it is not, and no folder either, a note says why."""
        if _is_link(found):
            self._skip(path, "is a link, and -L was not given")
        elif stat.S_ISREG(found.st_mode):
            if is_archive_name(path) == self._archives:
                return True
            self._skip(path, f"does not end in {SUFFIX}" if self._archives else f"already ends in {SUFFIX}")
        elif not stat.S_ISDIR(found.st_mode):
            self._skip(path, "is not a regular file")
        return False

    def _is_missed_link(self, path: str, found: os.stat_result, beside_folders: bool) -> bool:
        """Whether -L would find work there. A link to a folder, beside real ones, is usually a second name for one."""
        if not _is_link(found):
            return False
        return not beside_folders if os.path.isdir(path) else is_archive_name(path) == self._archives

    def _skip(self, path: str, reason: str) -> None:
        self._note(path, f"{reason}; skipped")
