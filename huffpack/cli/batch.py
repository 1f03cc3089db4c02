"""Compresses, restores, tests or lists files, one after the other. One that fails does not stop the rest."""

from __future__ import annotations

import argparse
import io
import os
import stat
import sys

from huffpack.cli.inputs import STANDARD, SUFFIX, Input, is_archive_name, name_of, walk, widen_pipe
from huffpack.cli.listing import Listing, percent
from huffpack.cli.messages import FAILURES, complain, describe
from huffpack.cli.progress import Progress
from huffpack.errors import HuffpackError
from huffpack.fileio.checks import refuse_own_input, source_changed
from huffpack.fileio.output import NamedWriter, OutputFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Batch:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.paths: list[str] = args.files or [STANDARD]
        self.writes = not (args.list or args.test)
        self.compressing = self.writes and not args.decompress
        self.progress = Progress("", quiet=True)
        self.listing = Listing()
        self.status = 0
        self.unsaved: set[tuple[int, int]] = set()  # the named inputs that have no result yet
        for path in self.paths:  # argparse takes -9 for a file
            if path.startswith("-") and path[1:].isdecimal() and not os.path.lexists(path):
                raise argparse.ArgumentError(None, f"{path}: there are no levels; --order 1 or 2 gives smaller files")
        if args.output is not None:
            if args.stdout:
                raise argparse.ArgumentError(None, "-c and -o both name the output; give one of them")
            if not args.output:
                raise argparse.ArgumentError(None, "-o needs a path")
            if len(self.paths) > 1 or (args.recursive and os.path.isdir(self.paths[0])):
                raise argparse.ArgumentError(None, "-o takes a single input; use -c to join several")

    def run(self) -> int:
        inputs = list(self.find_inputs())  # all of them first, so that -r never meets its own results
        sizes = [size for _, size in inputs if size is not None]
        label = name_of(inputs[0][0]) if len(inputs) == 1 else f"{len(inputs):,} files"
        shares_terminal = any(self.goes_to_stdout(path) for path in self.paths) and os.isatty(1)
        passes = 2 if self.compressing and self.args.remove else 1  # --rm reads each file again, to compare
        total = passes * sum(sizes) if len(sizes) == len(inputs) else None
        handle = self.show_sizes if self.args.list else self.test if self.args.test else self.convert
        with Progress(label, total, quiet=self.args.quiet or shares_terminal) as self.progress:
            for path, size in inputs:
                try:
                    # Before opening it: a FIFO would wait for a writer.
                    target = self.target_of(path, regular=size is not None) if self.writes else ""
                    source = Input(path, self.progress)
                    with source.file:
                        if not self.compressing and not self.args.force and path == STANDARD and source.file.isatty():
                            raise ValueError("is a terminal; name an archive, or use -f")
                        handle(source, target)
                    self.unsaved.discard((source.status.st_dev, source.status.st_ino))
                except BrokenPipeError:
                    raise
                except FAILURES as error:
                    self.fail(error, path)
        self.listing.finish()
        return self.status

    def say(self, message: str) -> None:
        self.progress.clear()
        complain(message)

    def note(self, path: str, remark: str) -> None:
        if not self.args.quiet:
            self.say(f"{name_of(path)}: {remark}")

    def fail(self, error: BaseException, path: str | None = None) -> None:
        self.say(describe(error, name_of(path) if path is not None else None))
        self.status = 1

    def find_inputs(self) -> Iterator[tuple[str, int | None]]:
        """Each path with its size, or with None if it is no regular file."""

        def skip(path: str, reason: str) -> None:
            self.note(path, f"{reason}; skipped")

        for path in self.paths:
            try:
                found = os.stat(0 if path == STANDARD else path)
                if stat.S_ISREG(found.st_mode) and (self.compressing or is_archive_name(path)):
                    self.unsaved.add((found.st_dev, found.st_ino))
                if not stat.S_ISDIR(found.st_mode):
                    yield path, found.st_size if stat.S_ISREG(found.st_mode) else None
                elif self.args.recursive and path != STANDARD:
                    yield from walk(path, not self.compressing, skip, self.fail)
                else:
                    raise ValueError("is a folder; use -r for the files in it, or tar to make one archive")
            except FAILURES as error:
                self.fail(error, path)

    def goes_to_stdout(self, path: str) -> bool:
        return self.writes and bool(self.args.stdout or (self.args.output or path) == STANDARD)

    def target_of(self, path: str, *, regular: bool) -> str:
        if self.goes_to_stdout(path):
            return STANDARD
        if self.args.output:
            return str(self.args.output)
        if not regular:
            raise ValueError("is not a regular file; use -c or -o to say where the result goes")
        if self.compressing:
            return path + SUFFIX
        if not is_archive_name(path):
            raise ValueError(f"does not end in {SUFFIX}; use -c or -o to say where the result goes")
        # "-.huff" restores to a file, not to stdout.
        return os.path.join(os.curdir, STANDARD) if path == STANDARD + SUFFIX else path.removesuffix(SUFFIX)

    def convert(self, source: Input, target: str) -> None:
        remove, same = False, True
        if target == STANDARD:
            if not sys.stdout:  # its descriptor now belongs to some other file
                raise ValueError("stdout is closed")
            refuse_own_input(name_of(source.path), os.fstat(1), [source.status])
            widen_pipe(1)
            with NamedWriter(io.FileIO(1, "w", closefd=False), "stdout") as stdout:
                written = self.code(source, stdout, stream=True)
        else:
            removable = self.args.remove and source.is_file and not os.path.islink(source.path)
            like = source.status if source.is_file else None
            output = OutputFile(target, force=self.args.force, inputs=[source.status], like=like, durable=removable)
            if output.is_stream and not (self.args.output or self.args.force):
                raise ValueError(f"{target} exists, and is no regular file; use -f to write to it")
            if self.args.force and self.is_unsaved(target):
                raise ValueError(f"its result would replace {target}, which is an input too")
            with output:
                written = self.code(source, output.file, stream=output.is_stream)
                remove = removable and not output.is_stream
                if remove and self.compressing:
                    same = source.matches(output.read_back(), self.args.threads)
        if self.args.verbose:
            sizes = (written, source.consumed) if self.compressing else (source.consumed, written)
            where = "stdout" if target == STANDARD else target
            self.note(source.path, f"{source.consumed:,} -> {written:,} bytes ({percent(*sizes)}), {where}")
        if remove:
            source.remove(unchanged=same)
        elif source.has_changed():
            # A failure, as for zstd and tar: `huffpack a && rm a` must not lose what was added.
            raise source_changed(name_of(source.path), "; the result holds the bytes as they were read")
        elif self.args.remove and source.path != STANDARD:
            self.note(source.path, "kept: --rm only replaces a regular file with another")

    def is_unsaved(self, path: str) -> bool:
        try:
            found = os.stat(path)
        except FileNotFoundError:
            return False
        return (found.st_dev, found.st_ino) in self.unsaved

    def code(self, source: Input, file: NamedWriter, *, stream: bool) -> int:
        """Compress or restore `source` to `file`, and return how many bytes that made."""
        written = 0

        def sink(data: bytes | memoryview) -> None:
            nonlocal written
            written += file.write(data)
            if stream:  # its reader may be waiting
                file.flush()

        if self.compressing:
            from huffpack.codec.writing import compress_content

            if stream and not self.args.force and file.isatty():
                raise ValueError("compressed data is not written to a terminal; redirect it, or use -f (or see --help)")
            compress_content(source.read_into, sink, order=self.args.order, threads=self.args.threads, size=source.size)
        else:
            from huffpack.codec.reading import decompress_stream

            decompress_stream(source.read_into, sink, threads=self.args.threads, size=source.size)
        return written

    def decode(self, source: Input) -> tuple[int, int]:
        """Check all of an archive. Returns its number of frames and its original size."""
        from huffpack.codec.reading import decompress_stream

        size = 0

        def count(data: bytes | memoryview) -> None:
            nonlocal size
            size += len(data)

        frames = decompress_stream(source.read_into, count, threads=self.args.threads, size=source.size)
        return frames, size

    def test(self, source: Input, _target: str) -> None:
        _, size = self.decode(source)
        if self.args.verbose:
            self.note(source.path, f"OK, {size:,} bytes")

    def show_sizes(self, source: Input, _target: str) -> None:
        from huffpack.codec.framemap import Archive, FrameMap

        if source.is_file and not self.args.test:
            try:
                known = FrameMap(Archive(source.file))
            except HuffpackError:  # reading forwards tells better what is wrong
                source.file.seek(0)
            else:
                self.listing.add(name_of(source.path), known.frames, known.archive.length, known.size)
                return
        frames, size = self.decode(source)
        self.progress.clear()
        self.listing.add(name_of(source.path), frames, source.consumed, size)
