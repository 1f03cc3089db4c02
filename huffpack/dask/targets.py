"""One file that many workers write, and that appears whole or not at all.

The length of every segment is known beforehand. Segments go into a hidden file beside the target, or an unfinished
upload, and the client gives the result its name once all have been written and checked. Until then an older file of
that name is untouched.
"""

import glob
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from huffpack.dask.locations import SourceFile, is_local, look_up, not_shared
from huffpack.dask.tasks import PART_SIZE, batched, part_bytes, run_all
from huffpack.errors import HuffpackError
from huffpack.fileio.checks import refuse_own_input
from huffpack.fileio.output import already_exists, hidden_name, take_name
from huffpack.fileio.transport import sink_of

if TYPE_CHECKING:
    from huffpack.fileio.transport import Sink

S3_LEAST_PART = 5 << 20
S3_LARGEST_PART = 5 << 30

S3_USUAL_PART = 32 << 20
"""A worker holds a part in memory, so a task that writes much more than this uploads several."""

_CREATING = os.O_CREAT | os.O_TRUNC
_CAN_ALLOCATE = hasattr(os, "posix_fallocate")


class Segment(NamedTuple):
    """`produce(sink)` writes `length` bytes, the same whenever it is called, and returns something small."""

    length: int
    produce: Callable[["Sink"], Any]

    def write(self, sink: "Sink") -> Any:
        """Never writes outside its place, whatever the index of a damaged archive has promised."""
        left = self.length

        def bounded(data: bytes | memoryview) -> None:
            nonlocal left
            left -= len(data)
            if left >= 0:
                sink(data)

        result = self.produce(bounded)
        if left:
            raise HuffpackError("damaged data: the blocks do not match their index")
        return result


class Target(ABC):
    """Refuses at once a name that must not be written."""

    def __init__(self, fs: Any, path: str, source: SourceFile, overwrite: bool) -> None:
        self.fs, self.path, self.overwrite = fs, path, overwrite
        self.temporary = hidden_name(path)
        self.mode = source.mode
        with suppress(FileNotFoundError):
            info = look_up(fs, path)
            refuse_own_input(path, info, [source.info])
            if is_local(fs):
                self.mode &= info["mode"]
        self._check_free()

    def _check_free(self) -> None:
        self.fs.invalidate_cache(self.path)
        exists = os.path.lexists if is_local(self.fs) else self.fs.exists
        if not self.overwrite and exists(self.path):
            raise already_exists(self.path)

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def write(self, segments: Sequence[Segment], scheduler: Any) -> Sequence[Any]:
        """Has the workers write all the content, and returns what each segment returned."""

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def clean_up(self) -> None:
        """Removes what is temporary, even though tasks of a failed job may still be running."""


@contextmanager
def writing(
    source: SourceFile, fs: Any, path: str, overwrite: bool, part_size: int | str = PART_SIZE
) -> Iterator[Target]:
    """The target appears if the block ends without an error, and the source has not changed."""
    is_s3 = hasattr(type(fs), "call_s3")
    if is_s3 and part_bytes(part_size) > S3_LARGEST_PART:
        raise ValueError(f"part_size must be at most 5 GiB on S3, not {part_size!r}")
    target = (_SharedFile if is_local(fs) else _S3Upload if is_s3 else _OneWriter)(fs, path, source, overwrite)
    try:
        target.create()
        with source.watched():
            yield target
        target.commit()
    finally:
        target.clean_up()


class _SharedFile(Target):
    """On a mounted file system, each segment is written at its offset in one file."""

    def create(self) -> None:
        # As with cp, the copy of a private file is private. So is what replaces one.
        try:
            os.close(os.open(self.temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, self.mode & 0o666 | 0o600))
        except OSError as error:
            error.filename = self.path
            raise

    def write(self, segments: Sequence[Segment], scheduler: Any) -> Sequence[Any]:
        *offsets, size = accumulate((segment.length for segment in segments), initial=0)
        if _CAN_ALLOCATE:
            os.truncate(self.temporary, size)
        return run_all(
            (partial(self._write_segment, *placed) for placed in zip(segments, offsets, strict=True)), scheduler
        )

    def _write_segment(self, segment: Segment, offset: int) -> Any:
        # The file is never created here, so a late task leaves nothing behind. And it is opened only for writing: an
        # NFS client that may also read can write back whole pages, with stale bytes of the neighbouring segment.
        try:
            file = io.FileIO(self.temporary, "w", opener=lambda path, flags: os.open(path, flags & ~_CREATING))
        except FileNotFoundError:
            raise not_shared(self.temporary) from None
        with file:
            # Writers to one file take turns, for far shorter if its room is allocated. Where the C library would
            # imitate that by writing zeros, it gives up instead: the file has its size already, and cannot be read.
            if _CAN_ALLOCATE:
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), offset, segment.length)
            file.seek(offset)
            return segment.write(sink_of(file))

    def commit(self) -> None:
        take_name(self.temporary, self.path, self.overwrite)

    def clean_up(self) -> None:
        with suppress(OSError):
            os.unlink(self.temporary)


class _S3Upload(Target):
    """On S3, the workers upload the parts of one multipart upload, and the client completes or aborts it.

    Such parts are no objects, so they have no storage class, and leave no versions in a bucket that keeps those.
    """

    _upload_id: str | None = None

    def _call(self, method: str, **arguments: Any) -> Any:
        """s3fs adds those of the user's `s3_additional_kwargs` that the method takes."""
        bucket, key, version = self.fs.split_path(self.path)
        if version:
            raise ValueError(f"cannot write to one version of an object: {self.path}")
        return self.fs.call_s3(method, Bucket=bucket, Key=key, **arguments)

    def create(self) -> None:
        upload = self._call("create_multipart_upload")
        self._upload_id = upload["UploadId"]
        # To complete an upload that was asked to have checksums, S3 wants that of each part.
        self._receipt_keys = ("ETag", f"Checksum{upload.get('ChecksumAlgorithm')}")

    def write(self, segments: Sequence[Segment], scheduler: Any) -> Sequence[Any]:
        least = part_bytes(S3_LEAST_PART, sum(segment.length for segment in segments))
        # Where all parts but the last must be equal, as on Cloudflare R2, they cannot end where the segments do.
        equal = getattr(self.fs, "fixed_upload_size", False)
        batches = (
            [segments] if equal or not segments else list(batched(segments, lambda segment: segment.length, least))
        )
        jobs, number = [], 1
        for batch in batches:
            sizes = _part_sizes(sum(segment.length for segment in batch), max(least, S3_USUAL_PART), equal)
            jobs.append(partial(self._write_parts, batch, number, sizes))
            number += len(sizes)
        done = run_all(jobs, scheduler)
        self._receipts = [receipt for _, receipts in done for receipt in receipts]
        return [result for results, _ in done for result in results]

    def _write_parts(self, segments: Sequence[Segment], first: int, sizes: list[int]) -> tuple[list[Any], list[Any]]:
        """Uploads the segments as parts of these sizes. Returns what they returned, and a receipt for each part."""
        pending = bytearray()
        receipts: list[Any] = []

        def sink(data: bytes | memoryview) -> None:
            pending.extend(data)
            while len(receipts) < len(sizes) - 1 and len(pending) >= (size := sizes[len(receipts)]):
                receipts.append(self._upload_part(first + len(receipts), pending[:size]))
                del pending[:size]

        results = [segment.write(sink) for segment in segments]
        return results, [*receipts, self._upload_part(first + len(receipts), pending)]

    def _upload_part(self, number: int, data: bytearray) -> dict[str, Any]:
        # The body must not be a file object: s3fs tries again without rewinding it.
        try:
            answer = self._call("upload_part", UploadId=self._upload_id, PartNumber=number, Body=bytes(data))
        except FileNotFoundError:
            raise not_shared(self.path) from None
        return {"PartNumber": number} | {key: answer[key] for key in self._receipt_keys if key in answer}

    def commit(self) -> None:
        self._check_free()
        self._call("complete_multipart_upload", UploadId=self._upload_id, MultipartUpload={"Parts": self._receipts})
        self._upload_id = None
        self.fs.invalidate_cache(self.path)

    def clean_up(self) -> None:
        if self._upload_id:
            with suppress(OSError):
                self._call("abort_multipart_upload", UploadId=self._upload_id)


def _part_sizes(length: int, size: int, ends_upload: bool) -> list[int]:
    """`length` in parts of `size`. Only an upload's last part may be short, so elsewhere the rest joins a full one."""
    full = max((length - 1) // size if ends_upload else length // size - 1, 0)
    return [*[size] * full, length - size * full]


class _OneWriter(Target):
    """Other storage takes a file from start to end, so one task writes it all.

    The temporary file is empty, and says that the job is alive. The content goes into a second, named after it.
    """

    @property
    def _content(self) -> str:
        return f"{self.temporary}.0"

    def create(self) -> None:
        self.fs.pipe_file(self.temporary, b"")

    def write(self, segments: Sequence[Segment], scheduler: Any) -> Sequence[Any]:
        return run_all([partial(self._write_all, segments)], scheduler)[0]

    def _write_all(self, segments: Sequence[Segment]) -> list[Any]:
        if not self._is_alive():
            raise not_shared(self.temporary)
        try:
            with self.fs.open(self._content, "wb") as file:
                return [segment.write(sink_of(file)) for segment in segments]
        finally:
            if not self._is_alive():  # the client has cleaned up already
                self._remove(self._content)

    def _is_alive(self) -> bool:
        self.fs.invalidate_cache(self.temporary)
        return bool(self.fs.exists(self.temporary))

    def commit(self) -> None:
        self._check_free()
        # mv() renames where the storage can, but takes its source for a pattern.
        move = self.fs.cp_file if glob.has_magic(self.temporary) else self.fs.mv
        move(self._content, self.path)

    def clean_up(self) -> None:
        self._remove(self.temporary)
        self._remove(self._content)

    def _remove(self, path: str) -> None:
        with suppress(OSError, NotImplementedError):
            self.fs.rm_file(path)
