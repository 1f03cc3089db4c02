"""Counts and reports. Each task counts its own part, and the workers add the counts up."""

import codecs
import errno
import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from huffpack.core.frames.encoding import Encoder
from huffpack.dask.compressing import Measure, Range, cut, framing
from huffpack.dask.locations import Location, Options, SourceFile, locate, look_up
from huffpack.dask.tasks import PART_SIZE, batched, part_bytes, run_all, run_sum, task
from huffpack.info.counting import observations
from huffpack.info.counting.loops import byte_counts
from huffpack.info.counting.tally import Counts
from huffpack.report.analysis import count_file
from huffpack.report.findings import find_numbers
from huffpack.report.inputs.sources import DEFAULT_ENCODING, NamedSource, check_encoding
from huffpack.report.results import Report, build_report

FILE_COST = 1 << 20
"""Opening a file counts as reading this much, so that small files share a task, but not all of them one."""

CUT_TOGETHER = 128
"""The files whose headers one task reads."""

SEARCH_STEP = 1 << 16

_STARTS = {"chars": re.compile(rb"[^\x80-\xbf]"), "words": re.compile(rb"\s")}
"""UTF-8 can be cut before these bytes without cutting a symbol."""


def counts(collection: Any, y: Any = None, *more: Any, scheduler: Any = None) -> Counts:
    """What `huffpack.counts` gives for the items of a Dask array, bag or series, or for the rows of a Dask DataFrame.

    Several arrays of one shape give the counts of the tuples (x[i], y[i], ...).
    """
    if not hasattr(collection, "to_delayed"):
        raise TypeError(f"expected a Dask array or bag, not {type(collection).__name__}; use huffpack.counts()")
    columns = [collection]
    for other in [y, *more] if y is not None or more else []:
        if not (hasattr(collection, "rechunk") and hasattr(other, "rechunk")):
            raise TypeError(
                "tuples are counted from Dask arrays; for bags, count dask.bag.zip(x, y), and for the columns of a "
                "DataFrame, count df[['x', 'y']]"
            )
        if collection.shape != other.shape:
            names = "the columns" if more else "x and y"
            raise ValueError(f"{names} must have one known shape, but have {collection.shape} and {other.shape}")
        columns.append(other.rechunk(collection.chunks))
    parts = [found.ravel() if isinstance(found := column.to_delayed(), np.ndarray) else found for column in columns]
    tasks = [task(observations.counts, *chunks) for chunks in zip(*parts, strict=True)]
    total: Counts = run_sum(tasks, scheduler) if tasks else Counts()
    return total


def analyze_files(
    paths: Location | Iterable[Location],
    *,
    symbols: str = "bytes",
    level: int = 0,
    encoding: str | None = None,
    part_size: int | str = PART_SIZE,
    storage_options: Options = None,
    scheduler: Any = None,
) -> Report:
    """One report over files, given as paths, URLs or patterns such as "logs/*.txt".

    Its counts and `numbers` are the sums of those that `analyze_file` finds; it lists no tensors, so those count as
    `numbers` too. Its compressed size is what `compress_file` would write in all, as is its size at a `level`. Large
    files are split by range; only text in another `encoding` than UTF-8 is counted by one task for each file. A file
    that changes meanwhile is an OSError.
    """
    if symbols != "bytes" and symbols not in _STARTS:
        raise ValueError(f"symbols must be 'bytes', 'chars' or 'words', not {symbols!r}")
    check_encoding(encoding)
    at_level, part = Encoder(level=level), part_bytes(part_size)
    given = [paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths)
    if not given:
        raise ValueError("no files were given")
    with ThreadPoolExecutor() as pool:  # remote storage answers slowly, but many questions at once
        found = [match for matches in pool.map(partial(_expand, storage_options), given) for match in matches]
        files = list(pool.map(lambda place: SourceFile(*place), found))
        ranges, batches = _plan(files, part, Encoder(), scheduler)
        total = run_sum([task(partial(_survey, batch, symbols, encoding)) for batch in batches], scheduler)
        level_size = _size_with(at_level, files, part, scheduler) if level else None
        list(pool.map(SourceFile.check_unchanged, files))
    return build_report(
        total.counts,
        original_size=sum(file.size for file in files),
        compressed_size=_total_size(ranges, total.measures),
        name=files[0].path if len(files) == 1 else f"{len(files):,} files",
        symbols=symbols,
        level=at_level.level,
        level_size=level_size,
        numbers=total.numbers,
    )


def _plan(
    files: list[SourceFile], part_size: int, plain: Encoder, scheduler: Any
) -> tuple[list[list[Range]], Iterable[list[Range]]]:
    """The ranges of each file, and the same ranges in batches of one task each."""
    cuts = (partial(_cut_all, batch, part_size, plain) for batch in batched(files, lambda _: 1, CUT_TOGETHER))
    ranges = [parts for batch in run_all(cuts, scheduler) for parts in batch]
    every = (part for parts in ranges for part in parts)
    return ranges, batched(every, lambda part: part.stop - part.start + FILE_COST, part_size)


def _total_size(ranges: list[list[Range]], measures: list[Measure]) -> int:
    remaining = iter(measures)
    around = [framing(parts[0], list(islice(remaining, len(parts)))) for parts in ranges]
    return sum(measure.length for measure in measures) + sum(len(b"".join(ends)) for ends in around)


def _size_with(plain: Encoder, files: list[SourceFile], part_size: int, scheduler: Any) -> int:
    ranges, batches = _plan(files, part_size, plain, scheduler)
    measured = run_all((partial(_measure_all, batch) for batch in batches), scheduler)
    return _total_size(ranges, [measure for batch in measured for measure in batch])


def _measure_all(parts: list[Range]) -> list[Measure]:
    return [part.measure() for part in parts]


def _expand(options: Options, location: Location) -> list[tuple[Any, str]]:
    """A name is a pattern only if no file has it."""
    fs, path = locate(location, options)
    if not glob.has_magic(path):
        return [(fs, path)]
    with suppress(FileNotFoundError):  # fs.exists() would take a server's refusal for a missing file
        look_up(fs, path)
        return [(fs, path)]
    matches = sorted(name for name, facts in fs.glob(path, detail=True).items() if facts["type"] != "directory")
    if not matches:
        raise FileNotFoundError(errno.ENOENT, "no file matches", path)
    return [(fs, name) for name in matches]


def _cut_all(files: list[SourceFile], part_size: int, plain: Encoder) -> list[list[Range]]:
    return [cut(file, part_size, plain) for file in files]


@dataclass
class _Findings:
    counts: Counts
    numbers: Counter[str]
    measures: list[Measure]  # one for each range, in order

    def __add__(self, other: "_Findings") -> "_Findings":
        return _Findings(self.counts + other.counts, self.numbers + other.numbers, self.measures + other.measures)


def _survey(ranges: list[Range], symbols: str, encoding: str | None) -> _Findings:
    histogram, numbers = np.zeros(256, np.int64), Counter[str]()

    def counted(part: Range) -> Iterator[tuple[memoryview, memoryview]]:
        position = part.start
        for original, encoded in part.steps():
            if symbols == "bytes":
                histogram[:] += byte_counts(original)
            numbers.update(find_numbers(original, position))
            position += len(original)
            yield original, encoded

    measures = [part.measure(counted(part)) for part in ranges]
    if symbols == "bytes":
        return _Findings(Counts.from_histogram(histogram), numbers, measures)
    return _Findings(sum((_count_text(part, symbols, encoding) for part in ranges), Counts()), numbers, measures)


def _count_text(part: Range, symbols: str, encoding: str | None) -> Counts:
    """Counts from the first place in the range where the text can be cut, to the first such place after it."""
    file, start = part.file, part.start
    divisible = codecs.lookup(encoding or DEFAULT_ENCODING).name in ("utf-8", "utf-8-sig")
    if start:
        start = _find(file, _STARTS[symbols], start, part.stop) if divisible else part.stop
        if start == part.stop:
            return Counts()
        encoding = "UTF-8"  # only at the very start is U+FEFF a byte-order mark
    stop = _find(file, _STARTS[symbols], part.stop, file.size) if divisible else file.size
    with file.reading(start, stop) as source:
        return count_file(NamedSource(source, file.path), symbols=symbols, encoding=encoding)  # type: ignore[arg-type]


def _find(file: SourceFile, byte: re.Pattern[bytes], start: int, stop: int) -> int:
    """The offset of the first such byte in the range, or else its end."""
    for offset in range(start, stop, SEARCH_STEP):
        if match := byte.search(file.read(offset, min(offset + SEARCH_STEP, stop))):
            return offset + match.start()
    return stop
