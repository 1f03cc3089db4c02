"""Whether a list of codewords can be decoded: at once, or at all."""

import collections
import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

_SHORT = 64  # digits of a dangling suffix that is remembered as it is

Parses = tuple[list[int], list[int]]


def exact_kraft_sum(lengths: Iterable[int], radix: int) -> Fraction:
    numerator = depth = 0
    for length, count in sorted(collections.Counter(lengths).items()):
        numerator, depth = numerator * radix ** (length - depth) + count, length
    return Fraction(numerator, radix**depth)


def find_prefix(codewords: Sequence[str]) -> tuple[int, int] | None:
    """The positions of two codewords of which the first begins the second, or None if the code is prefix-free."""
    order = sorted(range(len(codewords)), key=codewords.__getitem__)
    return next(((a, b) for a, b in pairwise(order) if codewords[b].startswith(codewords[a])), None)


def find_ambiguity(codewords: Sequence[str]) -> Parses | None:
    """Two lists of positions whose codewords spell one string, or None if the code is uniquely decodable.

    The string is a codeword that occurs twice, if there is one, and otherwise a shortest one.
    """
    positions: dict[str, int] = {}
    for position, word in enumerate(codewords):
        if (earlier := positions.setdefault(word, position)) != position:
            return [earlier], [position]
    search = _Search(codewords)
    if not search.run():
        return None
    behind, ahead = ([positions[word] for word in parse] for parse in search.parses())
    return behind, ahead


class _Search:
    """The test of Sardinas and Patterson, as a search for a shortest path.

    Two parses start with different codewords. The one ahead has a dangling suffix that the other has yet to match, and
    that suffix is all that matters for what can follow. So each suffix is visited once. The code is ambiguous if and
    only if one of them is a codeword. Sorted codewords let a visit find its successors without trying the others.
    """

    def __init__(self, codewords: Iterable[str]) -> None:
        self.words = sorted(codewords)
        self.reversed_words = sorted(word[::-1] for word in self.words)
        self.parents: list[int] = []  # for each word, the longest other one that begins it, or -1
        for i, word in enumerate(self.words):
            self.parents.append(self._longest_prefix(word, i - 1))
        # Each step of the search: the step before, the codeword that it adds, and whether that parse takes the lead.
        self.steps: list[tuple[int, int, bool]] = []

    def _longest_prefix(self, text: str, before: int) -> int:
        """The longest word that begins `text`, or -1. `before` is the last word that sorts no later than it."""
        while before >= 0 and not text.startswith(self.words[before]):
            before = self.parents[before]
        return before

    def _key(self, suffix: str) -> Hashable:
        """A long suffix is known by its length and the first word that ends with it, since copies could fill memory."""
        return suffix if len(suffix) <= _SHORT else (len(suffix), bisect_left(self.reversed_words, suffix[::-1]))

    def _moves(self, leader: int, offset: int) -> Iterator[tuple[int, int, int]]:
        """Each word that the parse behind can add when `words[leader][offset:]` dangles, and what dangles then."""
        words, suffix = self.words, self.words[leader][offset:]
        longer = bisect_right(words, suffix)
        shorter = self._longest_prefix(suffix, longer - 1)
        while shorter >= 0:
            if offset or shorter != leader:  # the parses must start differently
                yield shorter, leader, offset + len(words[shorter])
            shorter = self.parents[shorter]
        while offset and longer < len(words) and words[longer].startswith(suffix):
            yield longer, longer, len(suffix)
            longer += 1

    def run(self) -> bool:
        """Whether two parses can end together. If so, the last of `steps` ends them."""
        words, steps = self.words, self.steps
        if all(not b.startswith(a) for a, b in pairwise(self.reversed_words)):
            return False  # it can be read from its end
        # Entries: the length of the parse ahead, its last word, how much of that is matched, and the step to there.
        queue = [(len(word), i, 0, (-1, i, True)) for i, word in enumerate(words) if self.parents[i] >= 0]
        heapq.heapify(queue)
        shortest: dict[Hashable, int] = {}
        while queue:
            length, leader, offset, step = heapq.heappop(queue)
            if offset and shortest[self._key(words[leader][offset:])] < length:
                continue
            steps.append(step)
            if offset == len(words[leader]):
                return True
            for added, new_leader, new_offset in self._moves(leader, offset):
                overtakes = len(words[added]) > len(words[leader]) - offset
                suffix = words[new_leader][new_offset:]
                new_length, key = length + overtakes * len(suffix), self._key(suffix)
                if new_length < shortest.get(key, new_length + 1):
                    shortest[key] = new_length
                    heapq.heappush(queue, (new_length, new_leader, new_offset, (len(steps) - 1, added, overtakes)))
        return False

    def parses(self) -> tuple[list[str], list[str]]:
        path, step = [], len(self.steps) - 1
        while step >= 0:
            step, added, overtakes = self.steps[step]
            path.append((self.words[added], overtakes))
        behind: list[str] = []
        ahead: list[str] = []
        for word, overtakes in reversed(path):
            behind.append(word)
            if overtakes:
                behind, ahead = ahead, behind
        return behind, ahead
