"""The exceptions for bad data."""

NOT_AN_ARCHIVE_MESSAGE = "not huffpack data"


class HuffpackError(ValueError):
    """The data is damaged, cut short, or not what it was taken for."""

    __module__ = "huffpack"


class TruncatedError(HuffpackError, EOFError):
    """The data ends too early."""

    __module__ = "huffpack"
