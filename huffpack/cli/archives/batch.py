"""Compresses, restores, tests or lists files, and reports on them in order. One that fails does not stop the rest."""

from __future__ import annotations

import argparse
import os
import stat
import sys
from contextlib import nullcontext, suppress
from functools import cached_property

from huffpack.cli.archives.destinations import Destinations
from huffpack.cli.archives.finding import Walker, identity, listed_paths
from huffpack.cli.archives.inputs import STANDARD, InputFile, is_archive_name, name_of, widen_pipe
from huffpack.cli.archives.listing import Listing, percent
from huffpack.cli.archives.progress import Progress
from huffpack.cli.messages import FAILURES, complain, describe, is_broken_pipe
from huffpack.errors import NOT_AN_ARCHIVE_MESSAGE, BaseError, HuffpackError
from huffpack.fileio.checks import refuse_own_input, source_changed
from huffpack.fileio.locking import AppendLock, is_appending
from huffpack.fileio.output import NamedWriter, OutputFile
from huffpack.fileio.transport import is_terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from huffpack.compression.bases.files import Base
    from huffpack.compression.bases.pairing import Pairing
    from huffpack.fileio.transport import Sink

MANY_FILES = 8
"""Fewer do not repay loading the shortcut for small files."""


class Batch:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.paths: list[str] = args.files or ([STANDARD] if args.files_from is None else [])
        self.writes = not (args.list or args.test)
        self.compressing = self.writes and not (args.decompress or args.recover)
        self.progress = Progress("", quiet=True)
        self.listing = Listing()
        self.status = 0
        self.base: Base | None = None
        if args.files_from is not None:
            if args.files_from == STANDARD and STANDARD in self.paths:
                raise argparse.ArgumentError(None, "stdin cannot be both an input and the list of inputs")
            self.paths = self.paths + listed_paths(args.files_from)
        if args.recover and (args.remove or not self.writes):
            raise argparse.ArgumentError(None, "--recover only writes a new file; leave out --rm, -t and -l")
        self.destinations = Destinations(args, self.paths, compressing=self.compressing)

    def run(self) -> int:
        if self.args.base is None:
            return self.run_inputs()
        from huffpack.compression.bases.files import Base

        if self.args.base in ("", STANDARD):
            raise argparse.ArgumentError(None, "--base needs the path of a file or a folder")
        with Base(self.args.base) as self.base:
            if self.args.output_dir and self.base.is_folder:
                self.base.refuse_target(os.path.join(self.args.output_dir, ""))
            return self.run_inputs()

    @cached_property
    def pairing(self) -> Pairing:
        from huffpack.compression.bases.pairing import Pairing

        assert self.base
        return Pairing(self.base)

    def run_inputs(self) -> int:
        inputs = list(self.find_inputs())  # all of them first, so that -r never meets its own results
        if self.args.remove and self.writes and not self.args.stdout:
            inputs.sort(key=lambda found: not os.path.islink(found[0]))  # links first, while their files are there
        sizes = [size for _, size in inputs if size is not None]
        label = name_of(inputs[0][0]) if len(inputs) == 1 else f"{len(inputs):,} files"
        shares_terminal = self.writes and any(map(self.destinations.goes_to_stdout, self.paths)) and os.isatty(1)
        passes = 2 if self.compressing and self.args.remove else 1  # --rm reads each file again, to compare
        total = passes * sum(sizes) if len(sizes) == len(inputs) else None
        handle = self.show_sizes if self.args.list else self.test if self.args.test else self.convert
        with Progress(label, total, quiet=self.args.quiet or shares_terminal) as self.progress:
            for path, size in self.after_shortcut(inputs):
                try:
                    # Before opening it: a FIFO would wait for a writer.
                    target = self.destinations.target_of(path, regular=size is not None) if self.writes else ""
                    source = InputFile(path, self.progress)
                    with source.file:
                        if path == STANDARD and not (self.compressing or self.args.force) and is_terminal(source.file):
                            raise ValueError("is a terminal; name an archive, or use -f")
                        handle(source, target)
                    self.destinations.unsaved.discard(identity(source.status))
                except FAILURES as error:
                    if is_broken_pipe(error) or self.listing.has_failed:
                        raise
                    self.fail(error, path)
        self.listing.finish()
        return self.status

    def after_shortcut(self, inputs: list[tuple[str, int | None]]) -> Iterator[tuple[str, int | None]]:
        """The inputs that the shortcut for small files leaves undone. The others are reported in their turn."""
        args = self.args
        needs_care = args.list or args.stdout or args.remove or args.recover or self.base
        if len(inputs) < MANY_FILES or needs_care or sys.platform != "linux":
            yield from inputs
            return
        from huffpack.cli.archives.shortcut import Shortcut

        for found, done in Shortcut(args, self.destinations, self.progress).run(inputs):
            if not done:
                yield found
            elif args.verbose:
                self.show_result(found[0], *done)

    def show_result(self, path: str, target: str, consumed: int, made: int) -> None:
        if not self.writes:
            self.note(path, f"OK, {made:,} bytes")
            return
        ratio = percent(made, consumed) if self.compressing else percent(consumed, made)
        self.note(path, f"{consumed:,} -> {made:,} bytes ({ratio}), {'stdout' if target == STANDARD else target}")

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
        walker = Walker(
            self.note,
            self.fail,
            archives=not self.compressing,
            follow=self.args.follow_links,
            every_way=bool(self.args.output_dir),
        )
        for path in self.paths:
            try:
                found = os.stat(0 if path == STANDARD else path)
                if stat.S_ISREG(found.st_mode) and (self.compressing or is_archive_name(path)):
                    self.destinations.unsaved.add(identity(found))
                if not stat.S_ISDIR(found.st_mode):
                    yield path, found.st_size if stat.S_ISREG(found.st_mode) else None
                elif self.args.recursive and path != STANDARD:
                    for inner, status in self.outside_base(path, walker.walk(path)):
                        self.destinations.top_of[inner] = path
                        self.destinations.unsaved.add(identity(status))
                        yield inner, status.st_size
                else:
                    raise ValueError("is a folder; use -r for the files in it, or tar to make one archive")
            except FAILURES as error:
                self.fail(error, path)

    def outside_base(
        self, top: str, found: Iterable[tuple[str, os.stat_result]]
    ) -> Iterator[tuple[str, os.stat_result]]:
        """What -r `found` under `top`, but for a base that lies there."""
        for path, status in found:
            if self.base and self.base.holds(path) and not self.base.holds(os.path.join(top, "")):
                self.note(path, "belongs to the base; skipped")
            else:
                yield path, status

    def convert(self, source: InputFile, target: str) -> None:
        remove, same = False, True
        if self.base:
            self.base.refuse_target(os.fstat(1) if target == STANDARD and sys.stdout else target)
        if target == STANDARD:
            if not sys.stdout:  # its descriptor now belongs to some other file
                raise ValueError("stdout is closed")
            refuse_own_input(name_of(source.path), os.fstat(1), [source.status])
            widen_pipe(1)
            with NamedWriter(open(1, "wb", buffering=0, closefd=False), "stdout") as stdout:
                written = self.code(source, stdout, stream=True)
        else:
            removable = self.args.remove and source.is_file and not os.path.islink(source.path)
            removable = removable and not self.is_base(source)
            like = source.status if source.is_file else None
            self.destinations.refuse_other_result(source, target)
            output = OutputFile(target, force=self.args.force, inputs=[source.status], like=like, durable=removable)
            if output.is_stream and not (self.args.output or self.args.force):
                raise ValueError(f"{target} exists, and is no regular file; use -f to write to it")
            if self.args.force and self.destinations.is_unsaved(target):
                raise ValueError(f"its result would replace {target}, which is an input too")
            with output:
                written = self.code(source, output.file, stream=output.is_stream)
                remove = removable and not output.is_stream
                if remove and self.compressing:
                    same = source.matches(output.read_back(), self.args.threads, self.base)
            if not output.is_stream:
                self.destinations.source_of[identity(os.lstat(target))] = identity(source.status)
        self.conclude(source, target, written, remove=remove, same=same)

    def is_base(self, source: InputFile) -> bool:
        return bool(self.base and (self.base.is_one_of(source.status) or self.base.holds(source.path)))

    def conclude(self, source: InputFile, target: str, written: int, *, remove: bool, same: bool) -> None:
        """Report on a source whose result is written, and `remove` it if it is still the `same`."""
        if self.args.verbose:
            self.show_result(source.path, target, source.consumed, written)
        if remove:
            source.remove(unchanged=same)
        elif source.has_changed():
            # A failure, as for zstd and tar: `huffpack a && rm a` must not lose what was added.
            raise source_changed(name_of(source.path), "; the result holds the bytes as they were read")
        elif self.args.remove and self.is_base(source):
            self.note(source.path, "kept: it belongs to the base")
        elif self.args.remove and source.path != STANDARD:
            self.note(source.path, "kept: --rm only replaces a regular file with another")

    def code(self, source: InputFile, file: NamedWriter, *, stream: bool) -> int:
        """Compress or restore `source` to `file`, and return how many bytes that made."""
        written = 0

        def sink(data: bytes | memoryview) -> None:
            nonlocal written
            written += file.write(data)
            if stream:  # its reader may be waiting
                file.flush()

        if self.compressing:
            if stream and not self.args.force and is_terminal(file):
                raise ValueError("compressed data is not written to a terminal; redirect it, or use -f (or see --help)")
            with AppendLock(file) if stream else nullcontext():
                if stream and is_appending(file):
                    self.note_cut_end(file)
                self.compress(source, sink)
            return written
        from huffpack.fileio.holes import SparseWriter

        with SparseWriter(file, sink) as sparse:
            if self.args.recover:
                from huffpack.cli.archives.recovering import recover

                recover(source, sparse.write, lambda gap: self.fail(HuffpackError(gap), source.path), self.base)
            else:
                self.restore(source, sparse.write)
        return sparse.written

    def compress(self, source: InputFile, sink: Sink) -> None:
        from huffpack.compression.writing import compress_stream
        from huffpack.core.frames.encoding import Encoder

        plain, threads = Encoder(self.args.order, level=self.args.level), self.args.threads
        if not self.base:
            compress_stream(source.read_into, sink, plain, threads=threads, size=source.size)
            return
        from huffpack.compression.bases.streams import compress_file_against

        name = self.destinations.inner_name(source.path).replace(os.sep, "/")
        ends = source.file, source.read_into, sink
        is_used = compress_file_against(self.pairing, name, *ends, plain=plain, threads=threads, size=source.size)
        if not is_used and source.path not in self.destinations.top_of:
            self.note(source.path, "gains nothing from the base, so it is compressed alone")

    def restore(self, source: InputFile, sink: Sink) -> int:
        """Returns the number of frames."""
        from huffpack.compression.reading import decompress_stream

        try:
            return decompress_stream(
                source.read_into, sink, base=self.base, threads=self.args.threads, size=source.size
            )
        except HuffpackError as error:
            if str(error) == NOT_AN_ARCHIVE_MESSAGE or isinstance(error, BaseError):
                raise
            raise HuffpackError(f"{error}; --recover restores all that is intact") from None

    def note_cut_end(self, file: NamedWriter) -> None:
        """Under `>>`. To refuse would lose what a pipe brings, so the frame is added all the same."""
        from huffpack.compression.files.appending import prepare_to_append

        try:
            prepare_to_append(file)
        except HuffpackError:
            self.note("stdout", "does not end with a whole frame; to read what is added, use -dc --recover")

    def decode(self, source: InputFile) -> tuple[int, int]:
        """Check all of an archive. Returns its number of frames and its original size."""
        size = 0

        def count(data: bytes | memoryview) -> None:
            nonlocal size
            size += len(data)

        frames = self.restore(source, count)
        return frames, size

    def test(self, source: InputFile, target: str) -> None:
        _, size = self.decode(source)
        if self.args.verbose:
            self.show_result(source.path, target, source.consumed, size)

    def show_sizes(self, source: InputFile, _target: str) -> None:
        from huffpack.compression.stored import Archive
        from huffpack.core.frames.framemap import measure

        needed_base = None
        if source.is_file:
            with suppress(HuffpackError):  # reading forwards tells better what is wrong
                frames, size, needed_base = measure(archive := Archive(source.file))
                if not self.args.test:
                    self.listing.add(name_of(source.path), frames, archive.length, size, needed_base)
                    return
            source.file.seek(0)
        frames, size = self.decode(source)
        self.progress.clear()
        self.listing.add(name_of(source.path), frames, source.consumed, size, needed_base)
