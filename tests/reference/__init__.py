"""A slow, plain and strict decoder that follows docs/format.md and shares nothing with huffpack itself.

`reader` holds the page's opening conventions, `frames` its sections from Frames to The index, and `streams` the rest.
`forge` goes the other way, for tests that need archives which the encoder never makes.
"""

from tests.reference.frames import decompress
from tests.reference.reader import FormatError, NewerFormatError, Reader, require

__all__ = ["FormatError", "NewerFormatError", "Reader", "decompress", "require"]
