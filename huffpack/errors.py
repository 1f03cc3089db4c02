"""The exceptions for bad data."""

NOT_AN_ARCHIVE_MESSAGE = "not huffpack data"

BASE_ADVICE = "pass it as `base` to decompress_file(), decompress_array() or open_tensors()"


class HuffpackError(ValueError):
    """The data is damaged, cut short, or not what it was taken for."""

    __module__ = "huffpack"


class TruncatedError(HuffpackError, EOFError):
    """The data ends too early."""

    __module__ = "huffpack"


class BaseError(HuffpackError):
    """The data may well be whole, but its base is missing, wrong or unusable."""
