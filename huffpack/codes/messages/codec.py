"""`MessageCodec`: how one is trained, rated and stored. Its base class, in coder.pyx, encodes and decodes."""

import operator
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from huffpack.codes.messages import storage
from huffpack.codes.messages.c_source import write_c
from huffpack.codes.messages.coder import MessageCoder, as_bytes, iterate
from huffpack.codes.messages.sampling import Texts, batches, draw_sample
from huffpack.codes.messages.training import DEFAULT_MAX_TOKENS, learn
from huffpack.codes.stats import CodeStats, rate_code, rate_huffman_code
from huffpack.core.base.memory import own_view

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class MessageCodec(MessageCoder):
    """Compresses short messages one by one, with a Huffman code over tokens that it has learned from samples.

    Make one with `train` or `from_bytes`. It is immutable, picklable and safe to share between threads. A message
    carries no checksum, and does not name its codec: damage, or the wrong codec, can give another message.
    """

    __module__ = "huffpack"
    __slots__ = ("__weakref__", "_lengths", "_saved")
    _lengths: bytes
    _saved: bytes

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("make a MessageCodec with MessageCodec.train or from_bytes")

    @classmethod
    def _of(cls, vocabulary: storage.Vocabulary, saved: bytes) -> Self:
        tokens, lengths, is_text = vocabulary
        codec = cls.__new__(cls)
        order = np.argsort(lengths, kind="stable")
        codec._load([tokens[number] for number in order.tolist()], lengths[order], is_text)
        codec._lengths, codec._saved = lengths[order].tobytes(), saved
        return codec

    @classmethod
    def train(
        cls, samples: "Iterable[str] | Iterable[ReadableBuffer]", *, max_tokens: int = DEFAULT_MAX_TOKENS
    ) -> Self:
        """Learns a codec from typical messages, which are all bytes or all str. It then takes and gives that type.

        `samples` is read once, and at most 4 MiB of it is kept, drawn evenly. `max_tokens` is from 256 to 65,536, and
        counts the 256 single bytes. The same samples in the same order give the same codec.
        """
        if not storage.MIN_TOKENS <= (max_tokens := operator.index(max_tokens)) <= storage.MAX_TOKENS:
            raise ValueError(f"`max_tokens` is {max_tokens}, but must be from 256, one for each byte, to 65,536")
        messages = iterate(samples)
        try:
            first = next(messages)
        except StopIteration:
            raise ValueError("there are no samples to train on") from None
        if not (is_text := isinstance(first, str)):
            try:
                own_view(first)
            except TypeError:
                raise TypeError(f"a sample must be str or bytes, not {type(first).__name__}") from None
        sample = draw_sample(batches(chain([first], messages), is_text))
        vocabulary = storage.Vocabulary(*learn(sample, max_tokens), is_text)
        return cls._of(vocabulary, storage.dump(vocabulary))

    @classmethod
    def from_bytes(cls, data: "ReadableBuffer") -> Self:
        """Reads what `to_bytes` wrote. It runs no code from the data, and any fault in it is a HuffpackError."""
        saved = as_bytes(data, False)
        return cls._of(storage.load(saved), saved)

    def to_bytes(self) -> bytes:
        """The codec, with a version and a checksum. Keep it for as long as its messages: nothing else decodes them."""
        return self._saved

    def to_c(self, name: str) -> str:
        """One C99 file that defines `NAME_encode` and `NAME_decode`. They give the same bytes as this codec."""
        return write_c(storage.load(self._saved), name)

    def stats(self, messages: "Iterable[str] | Iterable[ReadableBuffer]") -> CodeStats:
        """What the code costs on the tokens of these messages, in bits a token. Padding does not count."""
        lengths = np.frombuffer(self._lengths, np.uint32)
        counts = np.zeros(len(lengths))
        for batch in batches(iterate(messages), self._is_text):
            counts += np.bincount(Texts.of(batch).parse(self._matcher)[0], minlength=len(lengths))
        if not (used := counts > 0).any():
            return rate_huffman_code([])
        return rate_code(counts[used], lengths[used].astype(np.float64), lengths)

    def __eq__(self, other: object) -> bool:
        return self._saved == other._saved if isinstance(other, MessageCodec) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._saved)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self._saved,)

    def __repr__(self) -> str:
        tokens = len(np.frombuffer(self._lengths, np.uint32))
        return f"<MessageCodec for {'str' if self._is_text else 'bytes'}, {tokens:,} tokens>"
