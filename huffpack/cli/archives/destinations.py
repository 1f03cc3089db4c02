"""Where the result of each input goes, and which files a result must not replace."""

from __future__ import annotations

import argparse
import errno
import os

from huffpack.cli.archives.finding import identity
from huffpack.cli.archives.inputs import STANDARD, SUFFIX, InputFile, is_archive_name


def make_folder(path: str, mode: int = 0o777) -> None:
    try:
        os.makedirs(path, mode, exist_ok=True)
    except FileExistsError:  # whose message would advise -f
        raise OSError(errno.ENOTDIR, "is not a folder", path) from None


class Destinations:
    def __init__(self, args: argparse.Namespace, paths: list[str], *, compressing: bool) -> None:
        self.args, self.paths, self.compressing = args, paths, compressing
        self.unsaved: set[tuple[int, int]] = set()  # the inputs that have no result yet
        self.source_of: dict[tuple[int, int], tuple[int, int]] = {}  # for each result so far
        self.top_of: dict[str, str] = {}  # for each file that -r found, the folder that was named
        self._mirrors: dict[tuple[str | None, str], str] = {}  # by that folder, and the one that holds the file
        self.check_output_options()

    def check_output_options(self) -> None:
        args = self.args
        paths = {"-o": args.output, "--output-dir": args.output_dir}
        given = ["-c"] * args.stdout + [flag for flag, path in paths.items() if path is not None]
        if len(given) > 1:
            raise argparse.ArgumentError(None, f"{given[0]} and {given[1]} both name the output; give one of them")
        if "" in paths.values():
            raise argparse.ArgumentError(None, f"{given[0]} needs a path")
        if args.output and (len(self.paths) > 1 or (args.recursive and any(map(os.path.isdir, self.paths)))):
            raise argparse.ArgumentError(None, "-o takes a single input; use -c to join several, or --output-dir")
        if args.output_dir and STANDARD in self.paths:
            raise argparse.ArgumentError(None, "--output-dir needs named files; use -o for stdin")

    def goes_to_stdout(self, path: str) -> bool:
        return bool(self.args.stdout or (self.args.output or path) == STANDARD)

    def target_of(self, path: str, *, regular: bool) -> str:
        if self.goes_to_stdout(path):
            return STANDARD
        if self.args.output:
            return str(self.args.output)
        if not regular:
            raise ValueError("is not a regular file; use -c or -o to say where the result goes")
        if not self.compressing and not is_archive_name(path):
            raise ValueError(f"does not end in {SUFFIX}; use -c or -o to say where the result goes")
        if self.args.output_dir:
            path = self.mirrored(path)
        if self.compressing:
            return path + SUFFIX
        # "-.huff" restores to a file, not to stdout.
        return os.path.join(os.curdir, STANDARD) if path == STANDARD + SUFFIX else path.removesuffix(SUFFIX)

    def inner_name(self, path: str) -> str:
        """Its path within the folder that -r found it in, or else its last part."""
        if path not in self.top_of:
            return os.path.basename(path)
        return path.removeprefix(os.path.join(self.top_of[path], ""))

    def mirrored(self, path: str) -> str:
        """Its place under --output-dir."""
        name = os.path.basename(path)
        key = self.top_of.get(path), path.removesuffix(name)
        if key not in self._mirrors:
            self._mirrors[key] = os.path.join(self._make_mirror(path), "")
        return self._mirrors[key] + name

    def _make_mirror(self, path: str) -> str:
        """The folder for its result. Those on the way are made too, each as private as the one that it mirrors."""
        source, target = self.top_of.get(path), str(self.args.output_dir)
        if source is None:
            make_folder(target)
            return target
        for name in self.inner_name(path).split(os.sep):
            if not os.path.isdir(target):
                make_folder(target, os.stat(source).st_mode & 0o777 | 0o700)
            source, target = os.path.join(source, name), os.path.join(target, name)
        return os.path.dirname(target)

    def refuse_other_result(self, source: InputFile, target: str) -> None:
        """Files are compared, not names: two names may differ only in case, or lead through a link."""
        if self.source_of and os.path.lexists(target):
            own = identity(source.status)
            if self.source_of.get(identity(os.lstat(target)), own) != own:
                raise ValueError(f"its result would replace {target}, which is that of another input")

    def is_unsaved(self, path: str) -> bool:
        try:
            found = os.stat(path)
        except FileNotFoundError:
            return False
        return identity(found) in self.unsaved
