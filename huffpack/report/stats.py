"""The figures of `CodeStats` for whole counts, without numpy, which loads as slowly as 300 MB are analysed."""

import dataclasses
import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from huffpack.report.lengths import huffman_lengths

if TYPE_CHECKING:
    from huffpack.codes import CodeStats


@dataclasses.dataclass(frozen=True)
class CountStats:
    """The fields of `CodeStats`. The defaults are those of empty data."""

    alphabet_size: int = 0
    entropy: float = 0.0
    max_entropy: float = 0.0
    average_length: float = 0.0
    efficiency: float = 1.0
    redundancy: float = 0.0
    perplexity: float = 1.0
    kraft_sum: float = 0.0
    length_variance: float = 0.0


def count_stats(counts: Sequence[int]) -> CountStats:
    """What `Code.from_weights(counts).stats()` gives for positive counts."""
    if not counts:
        return CountStats()
    total = sum(counts)
    groups = Counter(zip(counts, huffman_lengths(counts), strict=True)).items()
    entropy = math.fsum(n * count * math.log2(total / count) for (count, _), n in groups) / total
    average = sum(n * count * length for (count, length), n in groups) / total
    return CountStats(
        alphabet_size=len(counts),
        entropy=entropy,
        max_entropy=math.log2(len(counts)),
        average_length=average,
        efficiency=min(entropy / average, 1.0),
        redundancy=max(average - entropy, 0.0),
        perplexity=2.0**entropy,
        kraft_sum=math.fsum(math.ldexp(n, -length) for (_, length), n in groups),
        length_variance=math.fsum(n * count * (length - average) ** 2 for (count, length), n in groups) / total,
    )


def efficiency_line(stats: "CodeStats | CountStats", unit: str = "symbol") -> str:
    return f"efficiency H/L {100 * stats.efficiency:.2f} %, redundancy {stats.redundancy:.3f} bits/{unit}"
