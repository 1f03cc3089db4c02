r"""Reads and writes ARPA files.

    \data\
    ngram 1=4                     how many n-grams each section has
    \1-grams:
    -0.5    word    -0.3          log10 of the probability, the n-gram, and log10 of its backoff weight if that is not 1
    \end\

The format knows only words without white space. For other tokens, a comment above `\data\` says how they are spelled,
and other toolkits skip it.
"""

import codecs
import math
import numbers
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from itertools import islice
from typing import IO, Any, NoReturn

import numpy as np

from huffpack.errors import HuffpackError
from huffpack.fileio.checks import check_path_or_file, is_path
from huffpack.fileio.output import OutputFile, check_output
from huffpack.info.counting.loops import number_symbols
from huffpack.info.counting.numbering import Array, objects
from huffpack.info.counting.pairs import PairTable
from huffpack.info.language.backoff import NEVER, Level
from huffpack.info.language.vocabulary import END, MARKERS, START, TOKEN_BATCH, UNKNOWN, Vocabulary

MAX_ORDER = 255
MAX_LINE = 1 << 24  # bytes
NUMBERS_ROOM = 64  # bytes of a written line that are not its tokens
# By suffix, the module and its options for writing. Higher levels take several times as long as all the rest.
COMPRESSIONS: dict[str, tuple[str, dict[str, int]]] = {
    ".gz": ("gzip", {"compresslevel": 4}),
    ".bz2": ("bz2", {}),
    ".xz": ("lzma", {"preset": 1}),
}
IRSTLM_MARKS = (b"iARPA", b"qARPA", b"blmt", b"Qblmt")  # the first words of its own formats
UNLISTED = -100.0  # the log-probability of <unk> in a file without one
INTEGERS = b"# The tokens are integers."
ESCAPED = b"# In the tokens, <U+XXXX> is that character, and <U+> is nothing."
NEEDS_ESCAPE = re.compile(r"[\x00-\x20\ud800-\udfff]|<(?=U\+)|^<(?=UNK>\Z)|^\Z")
ESCAPE = re.compile(r"<U\+([0-9A-F]{4})?>")
FIELD = re.compile(rb"[^ \t\r\n]+")  # as in KenLM, a form feed or a vertical tab belongs to its token
FORM_FEED, VERTICAL_TAB = b"\f\v"
COUNT_LINE = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")

Path = str | bytes | os.PathLike[str]


def ngram_counts(levels: Sequence[Level]) -> tuple[int, ...]:
    return tuple(int(np.count_nonzero(~np.isnan(level.log_probs))) for level in levels)


@contextmanager
def _open(path: Path | IO[bytes], mode: str, overwrite: bool = False) -> Iterator[IO[bytes]]:
    check_path_or_file(path, "read" if mode == "rb" else "write")
    if not is_path(path):
        yield path
        return
    name = os.fsdecode(path)
    with ExitStack() as stack:
        file: Any
        if mode == "rb":
            file = stack.enter_context(open(name, mode))
        else:
            real = name if check_output(name, force=overwrite) else os.path.realpath(name)  # a link stays one
            file = stack.enter_context(OutputFile(real, force=overwrite)).file
        if compression := COMPRESSIONS.get(os.path.splitext(name)[1]):
            module = import_module(compression[0])  # late, because some builds of Python lack bz2 or lzma
            opened = _decompressing(module, file, name) if mode == "rb" else module.open(file, mode, **compression[1])
            file = stack.enter_context(opened)
        yield file


@contextmanager
def _decompressing(module: Any, source: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    try:
        with module.open(source, "rb") as file:
            yield file
            file.read(MAX_LINE)  # the checksum comes after the last line
    except (EOFError, OSError, getattr(module, "LZMAError", zlib.error)) as error:
        if getattr(error, "errno", None):  # the system's fault, not the data's
            raise
        raise HuffpackError(f"{name} is not a whole {module.__name__} file: {error}") from None


def write(path: Path | IO[bytes], vocabulary: Vocabulary, levels: Sequence[Level], overwrite: bool) -> None:
    comment, words = _spell(vocabulary.tokens()[len(MARKERS) :])
    spellings = objects([*MARKERS, *words])
    if (max(len(word.encode()) for word in spellings) + 1) * len(levels) + NUMBERS_ROOM > MAX_LINE:
        raise ValueError(f"a token is too long: a line of an ARPA file may have at most {MAX_LINE:,} bytes")
    links = [(level.table.firsts(), level.table.seconds()) for level in levels[1:]]
    with _open(path, "wb", overwrite) as file:
        file.write(comment + b"\\data\\\n")
        file.writelines(b"ngram %d=%d\n" % entry for entry in enumerate(ngram_counts(levels), 1))
        for n, level in enumerate(levels, 1):
            file.write(b"\n\\%d-grams:\n" % n)
            listed = np.flatnonzero(~np.isnan(level.log_probs))
            line = "%.8g\t" + " ".join(["%s"] * n) + ("\t%.8g\n" if n < len(levels) else "\n")
            for start in range(0, len(listed), TOKEN_BATCH):
                ngrams = listed[start : start + TOKEN_BATCH]
                cells = np.empty((len(ngrams), n + 1 + (n < len(levels))), object)
                cells[:, 0] = level.log_probs[ngrams]
                if n < len(levels):
                    cells[:, -1] = level.log_backoffs[ngrams]
                for column in range(n, 1, -1):
                    contexts, tokens = links[column - 2]
                    cells[:, column], ngrams = spellings[tokens[ngrams]], contexts[ngrams]
                cells[:, 1] = spellings[ngrams]
                file.write((line * len(cells) % tuple(cells.ravel().tolist())).encode())
        file.write(b"\n\\end\\\n")


def _spell(tokens: list[Any]) -> tuple[bytes, list[str]]:
    """The comment that the tokens need, and the tokens as words."""
    if all(isinstance(token, str) for token in tokens):
        if not any(map(NEEDS_ESCAPE.search, tokens)):
            return b"", tokens
        return ESCAPED + b"\n", [NEEDS_ESCAPE.sub(_escape, token) for token in tokens]
    for token in tokens:
        if not isinstance(token, numbers.Integral):
            raise ValueError(f"an ARPA file holds tokens that are all text or all integers, but there is {token!r}")
    return INTEGERS + b"\n", [str(int(token)) for token in tokens]


def _escape(match: re.Match[str]) -> str:
    return f"<U+{ord(match[0]):04X}>" if match[0] else "<U+>"


def _unescape(word: str) -> str:
    return ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else "", word)


def name_of(path: Path | IO[bytes]) -> str:
    if is_path(path):
        return os.fsdecode(path)
    return str(getattr(path, "name", "the input"))


def read(path: Path | IO[bytes]) -> tuple[Vocabulary, list[Level], bool]:
    """The vocabulary, the levels, and whether the file lists `<unk>`."""
    with _open(path, "rb") as file:
        return _Reader(file, name_of(path)).read()


class _Reader:
    """Works on bytes, since only ASCII white space parts the fields. Sections are parsed in batches of lines."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.lines, self.name = iter(partial(file.readline, MAX_LINE + 1), b""), name
        self.line_number = 0
        self.to_token: Callable[[str], Any] = str
        # Each word's number plus one, since 0 is what a word that is not among them gets.
        self.words = {marker.encode(): number + 1 for number, marker in enumerate(MARKERS)} | {b"<UNK>": UNKNOWN + 1}
        self.tokens: dict[Any, None] = {}
        self.tables: list[PairTable] = []
        # For each order, a row of log-probabilities and one of backoffs, with room to spare.
        self.values: list[Array] = []

    def fail(self, problem: str, line_number: int | None = None) -> NoReturn:
        raise HuffpackError(f"{self.name}, line {line_number or self.line_number}: {problem}")

    def refuse_long_line(self) -> NoReturn:
        self.fail(f"a line of an ARPA file may have at most {MAX_LINE:,} bytes")

    def read(self) -> tuple[Vocabulary, list[Level], bool]:
        sizes, line = self.read_header()
        for n, size in enumerate(sizes, 1):
            self.expect(line, b"\\%d-grams:" % n, sizes[: n - 1])
            self.tables.append(PairTable())
            self.values.append(np.zeros((2, 0)))
            for rows, line_numbers in self.section(n, size):
                self.add(n, rows, line_numbers)
            line = self.next_line()
        self.expect(line, b"\\end\\", sizes)
        vocabulary = Vocabulary(self.tokens)
        levels = []
        for n, table in enumerate(self.tables, 1):
            size = len(table) if n > 1 else len(vocabulary)
            log_probs, log_backoffs = self.room(n, size + 1)[:, : size + 1]
            levels.append(Level(table, log_probs.copy(), log_backoffs.copy() if n < len(sizes) else np.zeros(1)))
            self.values[n - 1] = np.zeros((2, 0))
        unigrams = levels[0].log_probs
        if np.isnan(unigrams[END]):
            raise HuffpackError(f"{self.name}: the 1-grams lack </s>, so the model cannot end a sentence")
        lists_unknown = not np.isnan(unigrams[UNKNOWN])
        unigrams[START], unigrams[UNKNOWN] = NEVER, unigrams[UNKNOWN] if lists_unknown else UNLISTED
        return vocabulary, levels, lists_unknown

    def next_line(self) -> bytes:
        """The next line that is not blank; empty at the end of the file."""
        for line in self.lines:
            self.line_number += 1
            if len(line) > MAX_LINE:
                self.refuse_long_line()
            if stripped := line.removeprefix(codecs.BOM_UTF8).strip():
                return stripped
        return b""

    def expect(self, line: bytes, wanted: bytes, sizes_so_far: list[int]) -> None:
        if line == wanted:
            return
        if not line:
            self.fail(f"the file ends before {wanted.decode()}")
        if sizes_so_far and not line.startswith(b"\\"):
            self.fail(
                f"there are more than the {sizes_so_far[-1]:,} {len(sizes_so_far)}-grams that the header announces"
            )
        self.fail(f"expected {wanted.decode()}, but found {_shown(line)}")

    def read_header(self) -> tuple[list[int], bytes]:
        """The size of each section, and the line after them."""
        while (line := self.next_line()) != b"\\data\\":
            if line and line.split(None, 1)[0] in IRSTLM_MARKS:
                self.fail("this is one of IRSTLM's own formats, not ARPA; convert it with compile-lm --text yes")
            if not line or b"\0" in line:
                raise HuffpackError(f"{self.name} is not an ARPA file in UTF-8: it has no line \\data\\")
            if line in (INTEGERS, ESCAPED):
                self.to_token = int if line == INTEGERS else _unescape
        sizes: list[int] = []
        while (match := COUNT_LINE.fullmatch(line := self.next_line())) and int(match[1]) == len(sizes) + 1:
            sizes.append(int(match[2]))
            if len(sizes) > MAX_ORDER:
                self.fail(f"the order may be at most {MAX_ORDER}")
        if not sizes or line.startswith(b"ngram"):
            self.fail(f"expected ngram {len(sizes) + 1}=COUNT, but found {_shown(line)}")
        return sizes, line

    def section(self, n: int, size: int) -> Iterator[tuple[list[bytes], Sequence[int]]]:
        """Batches of the section's entries, as n + 2 fields for each, with their line numbers."""
        found = 0
        while found < size:
            fields: list[bytes] = []
            line_numbers: list[int] = []
            first = self.line_number
            for line in islice(self.lines, min(size - found, TOKEN_BATCH)):
                self.line_number += 1
                if len(line) > MAX_LINE:
                    self.refuse_long_line()
                row = _fields(line, n + 3) if FORM_FEED in line or VERTICAL_TAB in line else line.split(None, n + 2)
                if len(row) == n + 1:
                    row.append(b"0")
                elif not row:
                    continue
                elif len(row) != n + 2:
                    self.refuse_entry(line, n, size, found + len(line_numbers))
                fields += row
                line_numbers.append(self.line_number)
            if self.line_number == first:
                self.fail(f"the file ends after {found:,} of its {size:,} {n}-grams")
            found += len(line_numbers)
            if line_numbers:
                yield fields, line_numbers

    def refuse_entry(self, line: bytes, n: int, size: int, found: int) -> NoReturn:
        if line.lstrip().startswith(b"\\"):
            self.fail(f"the header announces {size:,} {n}-grams, but there are {found:,}")
        self.fail(f"expected a log-probability, {n} token(s) and perhaps a backoff, but found {_shown(line)}")

    def add(self, n: int, fields: list[bytes], line_numbers: Sequence[int]) -> None:
        log_probs = self.parse_numbers(fields[:: n + 2], line_numbers, "log-probability", 0)
        log_backoffs = self.parse_numbers(fields[n + 1 :: n + 2], line_numbers, "backoff weight", -NEVER)
        if n == 1:
            self.learn_words(fields[1::3], line_numbers)
        ngrams = self.number_words(fields[1 :: n + 2], line_numbers)
        for column in range(2, n + 1):  # a pruned model may lack a context, which then joins its table unlisted
            ngrams = self.tables[column - 1].add(ngrams, self.number_words(fields[column :: n + 2], line_numbers))
        values = self.room(n, int(ngrams.max()) + 1)
        repeated = ~np.isnan(values[0, ngrams])
        if repeated.any() or not (ngrams[1:] > ngrams[:-1]).all():
            repeated[np.setdiff1d(np.arange(len(ngrams)), np.unique(ngrams, return_index=True)[1])] = True
            if repeated.any():
                self.fail(f"this {n}-gram is listed twice", line_numbers[int(repeated.argmax())])
        values[0, ngrams], values[1, ngrams] = log_probs, log_backoffs

    def room(self, n: int, size: int) -> Array:
        """The values of an order, grown to hold at least `size` n-grams. The header's counts may be lies."""
        if size > self.values[n - 1].shape[1]:
            self.values[n - 1] = np.hstack([self.values[n - 1], np.full((2, size), [[np.nan], [0]])])
        return self.values[n - 1]

    def parse_numbers(self, fields: list[bytes], line_numbers: Sequence[int], what: str, highest: float) -> Array:
        try:
            values = np.fromiter(map(float, fields), np.float64, len(fields))
        except ValueError:
            values = np.array([_float_or_nan(field) for field in fields])
        if (faulty := ~(values <= highest)).any():
            first = int(faulty.argmax())
            self.fail(f"the {what} {_shown(fields[first])} is not a number up to {highest:g}", line_numbers[first])
        values[values == -np.inf] = NEVER
        return values

    def learn_words(self, words: list[bytes], line_numbers: Sequence[int]) -> None:
        for word, line_number in zip(words, line_numbers, strict=True):
            if word in self.words:
                continue
            try:
                token = self.to_token(word.decode())
            except ValueError as error:
                kind = "UTF-8" if isinstance(error, UnicodeError) else "an integer"
                self.fail(f"the token {_shown(word)} is not {kind}", line_number)
            if token in self.tokens or token in MARKERS:
                self.fail("this 1-gram is listed twice", line_number)
            self.tokens[token] = None
            self.words[word] = len(MARKERS) + len(self.tokens)

    def number_words(self, words: list[bytes], line_numbers: Sequence[int]) -> Array:
        found = np.empty(len(words), np.uint32)
        number_symbols(words, self.words, found, False)
        if not found.all():
            first = int(found.argmin())
            self.fail(f"the token {_shown(words[first])} is not among the 1-grams", line_numbers[first])
        found -= 1
        return found


def _fields(line: bytes, most: int) -> list[bytes]:
    """For a line with white space at which `bytes.split` would cut a token."""
    return [] if line.isspace() else [match[0] for match in islice(FIELD.finditer(line), most)]


def _float_or_nan(field: bytes) -> float:
    try:
        return float(field)
    except ValueError:
        return math.nan


def _shown(text: bytes) -> str:
    return repr(text.strip()[:60].decode(errors="replace")) if text else "the end of the file"
