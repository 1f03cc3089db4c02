"""Opens what reports read: a path, or a binary file that its owner has opened and will close."""

import contextlib
import io
import os
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, TextIO

from huffpack.fileio.checks import check_path_or_file, is_path
from huffpack.fileio.transport import fill, source_of

PathOrFile = str | bytes | os.PathLike[str] | IO[bytes]
ReadInto = Callable[[memoryview], int]

DEFAULT_ENCODING = "utf-8-sig"  # UTF-8, with or without a byte-order mark
MAX_CHARACTERS = 1 << 24  # of a table that is read whole
_START = 1024  # characters

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_DEBRIS = re.compile(r"\ufeff|\x1a\Z|^```\w*(?=\r?$)", re.MULTILINE)  # of joined files, DOS editors and Markdown


def source_name(source: PathOrFile) -> str | None:
    """The path of `source`, if it has one."""
    name = source if is_path(source) else getattr(source, "name", None)
    return os.fsdecode(name) if is_path(name) else None


def open_binary(source: PathOrFile) -> contextlib.AbstractContextManager[IO[bytes]]:
    check_path_or_file(source, "read")
    return open(source, "rb") if is_path(source) else contextlib.nullcontext(source)


class NamedSource(io.RawIOBase):
    """A function that fills buffers, as a binary file with a name."""

    def __init__(self, read_into: ReadInto, name: str) -> None:
        self.read_into, self.name = read_into, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        return self.read_into(memoryview(buffer))


def reader_of(file: IO[bytes] | NamedSource) -> ReadInto:
    return file.read_into if isinstance(file, NamedSource) else source_of(file)


def file_pieces(file: IO[bytes], size: int) -> Iterator[memoryview]:
    """The rest of `file`, in pieces that all have `size` bytes but the last. Each is valid until the next is taken."""
    read_into, buffer = reader_of(file), memoryview(bytearray(size))
    while count := fill(read_into, buffer, size):
        yield buffer[:count]
        if count < size:
            return  # a terminal would wait for a second end of input


def view_pieces(view: memoryview, size: int) -> Iterator[memoryview]:
    return (view[start : start + size] for start in range(0, len(view), size))


def check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or DEFAULT_ENCODING)
    except LookupError:
        raise ValueError(f"{encoding!r} is not the name of a text encoding") from None


def nul_error(where: str, advice: str = "") -> ValueError:
    """UTF-16 without a byte-order mark decodes as UTF-8 without an error, to the wrong characters."""
    return ValueError(f'{where} has a NUL character; if it is UTF-16 text, give `encoding="utf-16-le"`{advice}')


def check_start(text: str, name: str | None, encoding: str | None) -> None:
    """Where a NUL may be a symbol, it takes a named encoding to start with one."""
    if encoding is None and "\0" in text[:_START]:
        raise nul_error(name or "the input", ', or if that is a symbol, `encoding="utf-8"`')


@contextlib.contextmanager
def decoding(name: str | None, encoding: str | None) -> Iterator[str]:
    """Yields the codec to use, and turns a failure to decode into a ValueError that says what to do."""
    check_encoding(encoding)
    try:
        yield encoding or DEFAULT_ENCODING
    except UnicodeError as error:
        cause = f"it has the byte 0x{error.object[error.start]:02x}" if isinstance(error, UnicodeDecodeError) else error
        raise ValueError(
            f"{name or 'the input'} is not {encoding or 'UTF-8'} text ({cause}); "
            'if it is text, name its encoding, as in `encoding="cp1252"` or `encoding="utf-16"`'
        ) from error


@contextlib.contextmanager
def open_text(source: PathOrFile, encoding: str | None = None) -> Iterator[TextIO]:
    """`source` as text, in UTF-8 unless `encoding` is given. Lines end at LF, CR or CRLF, which is kept as it is."""
    with open_binary(source) as file, decoding(source_name(source), encoding) as codec:
        text = io.TextIOWrapper(file, codec, newline="")
        try:
            yield text
        finally:
            text.detach()


@contextlib.contextmanager
def open_table(source: PathOrFile, encoding: str | None, kind: str, advice: str = "") -> Iterator[str]:
    """Yields the whole text of a table, and puts the file's name before a ValueError about it."""
    name = source_name(source) or "the input"
    with open_text(source, encoding) as file:
        text = file.read(MAX_CHARACTERS + 1)
    check_start(text, name, encoding)
    if "\0" in text[:2] or text.count("\0") > len(text) // 4:  # no table, whatever encoding was named
        raise nul_error(name)
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{name}: {kind} has at most {MAX_CHARACTERS:,} characters{advice}")
    held = [_DEBRIS.sub("", text)]
    del text
    try:
        yield held.pop()  # the caller has the only reference, and can free it
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def lines_of(text: str) -> Iterator[str]:
    """The lines with their ends, one at a time."""
    return map(re.Match.group, _LINE.finditer(text))
