"""--recover: what can still be had from a damaged archive, and an account of what cannot."""

from __future__ import annotations

import shutil
import tempfile
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING

from huffpack.compression.stored import Archive
from huffpack.core.frames.recovery import Gap, Recovery
from huffpack.errors import HuffpackError
from huffpack.fileio.transport import can_seek

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from huffpack.cli.archives.inputs import InputFile
    from huffpack.compression.bases.files import Base
    from huffpack.fileio.transport import Sink


def recover(source: InputFile, sink: Sink, report: Callable[[str], None], base: Base | None) -> None:
    """Write every block that passes its check, with nothing in place of the others, and `report` each gap.

    Raises HuffpackError if there are gaps and nothing else: an empty result must not pass for a rescue. Nor must
    what a whole archive gives without its base, so if no part of the base fits, that is a BaseError.
    """
    with ExitStack() as stack:
        file: IO[bytes] = source.file
        if not can_seek(file):
            file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source.file, file)
            file.seek(0)
        has_content = has_gaps = False
        lost: int | None = 0  # original bytes so far, while that is known
        archive = Archive(file, file.tell())
        source.consumed = archive.length
        for part in _parts(Recovery(archive, base)):
            if isinstance(part, Gap):
                report(_describe(part, lost))
                lost = None if lost is None or part.lost is None else lost + part.lost
                has_gaps = True
            else:
                sink(part)
                has_content = True
    if has_gaps and not has_content:
        raise HuffpackError("no block passes its check, so there is nothing to recover")


def _parts(recovery: Recovery) -> Iterator[bytes | Gap]:
    """Holds gaps back for as long as the wrong base could be the cause of them all."""
    held: list[Gap] = []
    is_damaged = False
    for part in recovery:
        if isinstance(part, Gap):
            held.append(part)
            is_damaged |= part.is_damaged
        if is_damaged or recovery.has_used_base:
            yield from held
            held.clear()
        if not isinstance(part, Gap):
            yield part
    if held and held[0].base_error:
        raise held[0].base_error


def _describe(gap: Gap, lost_before: int | None) -> str:
    if gap.is_foreign:
        return (
            f"the index at byte {gap.offset:,} is not that of the blocks before it, "
            f"so the output before byte {gap.recovered:,} may mix two versions of the file"
        )
    cause = f"bytes {gap.offset:,} to {gap.end - 1:,} of the archive are damaged or cut short"
    if gap.base_error:
        cause = f"bytes {gap.offset:,} to {gap.end - 1:,} of the archive cannot be decoded ({gap.base_error})"
    if gap.end == gap.offset:
        cause = f"a part of the archive is missing at byte {gap.offset:,}"
    if gap.lost == 0:
        return f"{cause}, but held none of the original"
    if gap.lost is None:
        what = "an unknown number of original bytes"
    elif lost_before is None:
        what = f"{gap.lost:,} original bytes"
    else:
        first = gap.recovered + lost_before
        what = f"original bytes {first:,} to {first + gap.lost - 1:,}"
    return f"{cause}: {what} are lost, at byte {gap.recovered:,} of the output"
