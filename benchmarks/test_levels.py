"""Levels 1 to 9 beside zstd, and the README's picture of them beside gzip, lz4 and zxc too."""

import gzip
from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import lz4.frame
import pytest
import zstandard
import zxc
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

import huffpack
from tests import samples

PICTURE = Path(__file__).parent.parent / "docs" / "levels.png"
MADE = {"prose": lambda: samples.prose(4 << 20), "log": lambda: b"\n".join(samples.log_lines(40_000))}


def ours(level):
    return partial(huffpack.compress, level=level, threads=1), partial(huffpack.decompress, threads=1)


def zstd(level):
    return zstandard.ZstdCompressor(level, write_checksum=True).compress, zstandard.ZstdDecompressor().decompress


# For each: its compress and decompress at a level, with checksums; the levels to draw; and a colour.
CODECS = {
    "huffpack": (ours, range(10), "#0072b2"),
    "zstd": (zstd, (1, 3, 5, 7, 9), "#d55e00"),
    "zxc": (lambda n: (partial(zxc.compress, level=n, checksum=True), zxc_decompress), (1, 3, 5), "#009e73"),
    "lz4": (lambda n: (lz4_compress(n), lz4.frame.decompress), (1, 9), "#cc79a7"),
    "gzip": (lambda n: (partial(gzip.compress, compresslevel=n), gzip.decompress), (1, 6), "#6b7078"),
}


def zxc_decompress(packed):
    return zxc.decompress(packed, checksum=True)


def lz4_compress(level):
    return partial(lz4.frame.compress, compression_level=level, content_checksum=True)


@pytest.fixture(scope="module")
def files(request):
    """The content of each file of the corpus and of its folder `messages`, by name."""
    folder = request.config.getoption("--corpus")
    if not folder:
        return {name: make() for name, make in MADE.items()}
    paths = [*sorted(folder.glob("*")), *sorted(folder.glob("messages/*"))]
    return {path.name: path.read_bytes() for path in paths if path.is_file() and path.suffix != ".md"}


@cache
def packed(codec, level, data):
    compress, decompress = CODECS[codec][0](level)
    result = compress(data)
    assert decompress(result) == data
    return result


def against_zstd(race, level, data):
    (compress, decompress), (peer_compress, peer_decompress) = ours(level), zstd(level)
    archive, peer_archive = packed("huffpack", level, data), packed("zstd", level, data)
    return {
        "size ÷ zstd's": len(archive) / len(peer_archive),
        "compress": race(partial(compress, data), {"zstd": partial(peer_compress, data)}, rounds=4).ratio,
        "decompress": race(partial(decompress, archive), {"zstd": partial(peer_decompress, peer_archive)}).ratio,
    }


def means(rows):
    return {column: geometric_mean(row[column] for row in rows) for column in rows[0]}


@pytest.mark.parametrize("level", [1, 3, 9])
def test_files(race, record, use_kernel, files, level):
    rows = [against_zstd(race, level, data) for data in files.values()]
    worst = {column: (max if "size" in column else min)(row[column] for row in rows) for column in rows[0]}
    record("levels", f"level {level}", means(rows), digits=2)
    record("levels", f"level {level}, the worst file", worst, digits=2)
    use_kernel("avx2")
    speeds = means([against_zstd(race, level, data) for data in files.values()])
    record("levels", f"level {level}", {f"{way}, AVX2": speeds[way] for way in ("compress", "decompress")}, digits=2)


@pytest.mark.parametrize("kib", [4, 64])
def test_short_text(race, record, corpus, kib):
    texts = [corpus(name, MADE["prose"]) for name in ("alice29.txt", "dickens", "kjv.test.txt")]
    rows = [against_zstd(race, 3, text[len(text) // 2 :][: kib << 10]) for text in texts]
    record("levels", f"level 3, {kib} KiB of prose", means(rows), digits=2)


def test_noise(race, record):
    data = samples.noise(16 << 20)
    for level in (1, 3, 9):
        result = race(partial(ours(level)[0], data), {"level 0": partial(ours(0)[0], data)})
        record("levels on noise", f"level {level}", {"compress, times level 0": result.ratio})


def test_picture(race, record, files, request):
    settings = [(codec, level) for codec, (_, levels, _) in CODECS.items() for level in levels]
    points = defaultdict(list)
    for data in files.values():
        pairs = {setting: CODECS[setting[0]][0](setting[1]) for setting in settings}
        ways = {
            "compress": {setting: partial(pair[0], data) for setting, pair in pairs.items()},
            "decompress": {setting: partial(pair[1], packed(*setting, data)) for setting, pair in pairs.items()},
        }
        seconds = {way: race(lambda: None, jobs, rounds=2).peers for way, jobs in ways.items()}
        for setting in settings:
            speeds = {f"{way}, MB/s": len(data) / seconds[way][setting] / 1e6 for way in ways}
            points[setting].append({"ratio": len(data) / len(packed(*setting, data))} | speeds)
    points = {setting: means(rows) for setting, rows in points.items()}
    for (codec, level), point in points.items():
        record("size and speed", f"{codec} {level}", {"ratio": point["ratio"]}, digits=2)
        record("size and speed", f"{codec} {level}", {key: point[key] for key in point if key != "ratio"})
    if request.config.option.write_docs:
        draw(points).savefig(PICTURE, dpi=130, metadata={"Software": None})


def draw(points):
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, column in zip(panels, ("compress, MB/s", "decompress, MB/s"), strict=True):
        for codec, (_, levels, colour) in CODECS.items():
            line = [(points[codec, level][column], points[codec, level]["ratio"]) for level in levels]
            axes.plot(*zip(*line, strict=True), color=colour, label=codec, linewidth=1.5)
            disc = {"boxstyle": "circle,pad=0.2", "facecolor": colour, "edgecolor": "white", "linewidth": 0.5}
            for level, point in zip(levels, line, strict=True):
                axes.text(*point, level, color="white", size=7, weight="bold", ha="center", va="center", bbox=disc)
        axes.set(xscale="log", xlabel=column)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
        axes.grid(color="#e6e8eb")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("original size ÷ compressed size")
    panels[0].legend(frameon=False, loc="lower left")
    figure.suptitle("Five compressors and their levels, on one core. Higher is smaller, and further right is faster.")
    return figure
