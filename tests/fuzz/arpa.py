"""`NgramModel.from_arpa`. A model that it accepts must score text, and be written and read back as the same model."""

import gzip
import io
import warnings

from huffpack import HuffpackError, NgramModel
from huffpack.info.language.model import SmoothingWarning
from tests.fuzz.support import as_file

MAX_SIZE = 2048
TOKENS = [
    *rb"<s> </s> <unk> <UNK> <U+> <U+0020> <U+D800> \data\ \end\ \1-grams: \2-grams: \3-grams: -99 -inf nan".split(),
    *(b"-1e308", b"98", b"1_0", b"ngram 3=0\n", b"\xef\xbb\xbf", b"\r\n", b"# The tokens are integers.\n"),
]
PRUNED = rb"""\data\
ngram 1=3
ngram 2=0
ngram 3=1
\1-grams:
-1 </s>
-1 a -0.5
-1 b
\2-grams:
\3-grams:
-0.2 a b a
\end\
"""


def written(model):
    model.to_arpa(file := io.BytesIO())
    return file.getvalue()


def seeds():
    for sentence, order in (("abab", 1), ("abab", 2), ("aab", 4), ([1, 2, 1], 2), (["a b", "", "<U+", "é"], 2)):
        yield written(NgramModel.fit([list(sentence)], order, discount=0.75))
    yield PRUNED
    yield gzip.compress(PRUNED, mtime=0)


def load(data):
    name = "model.arpa.gz" if data.startswith(b"\x1f") else "model.arpa"
    with as_file(data, name) as path, warnings.catch_warnings(action="ignore", category=SmoothingWarning):
        return NgramModel.from_arpa(path)


def check(data):
    try:
        model = load(data)
    except HuffpackError as error:
        assert "model.arpa" in str(error)
        return
    tokens = [token for token in model.vocabulary[:8] if token not in ("</s>", "<unk>")]
    assert model.prob("</s>", ["<s>", *tokens]) >= 0
    assert model.evaluate([tokens, [*tokens[::-1], "unheard of"]]).perplexity >= 0
    copy = load(written(model))
    assert (copy.vocabulary, copy.ngram_counts) == (model.vocabulary, model.ngram_counts)
