"""Retries HTTP requests, and reports why they failed. fsspec does not retry, and calls any failure a missing file."""

import errno
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PAUSES = (0.1, 0.3, 1.0, 3.0, 6.0)
"""The seconds before each further attempt."""

_TEMPORARY_STATUSES = {408, 429, 500, 502, 503, 504}
_ERRNO_OF_STATUS = {401: errno.EACCES, 403: errno.EACCES, 404: errno.ENOENT, 410: errno.ENOENT}


def with_retries(request: Callable[[], T], path: str) -> T:
    """The result of a call to fsspec. The errors of other storage than HTTP pass as they are."""
    pauses = iter(PAUSES)
    while True:
        try:
            return request()
        except Exception as error:
            cause = (error.__cause__ or error) if isinstance(error, FileNotFoundError) else error
            if not (isinstance(cause, TimeoutError) or type(cause).__module__.startswith("aiohttp.")):
                raise
            failure, is_temporary = _diagnose(cause, path)
        # Raised out here, the failure does not refer to aiohttp's error, which a worker could not pickle.
        if not is_temporary or (pause := next(pauses, None)) is None:
            raise failure
        time.sleep(pause)


def _diagnose(cause: BaseException, path: str) -> tuple[OSError, bool]:
    """The error to raise, and whether another attempt may succeed."""
    if status := getattr(cause, "status", None):
        message = f"the server answered {status} {getattr(cause, 'message', '')!r}"
        return OSError(_ERRNO_OF_STATUS.get(status, errno.EIO), message, path), status in _TEMPORARY_STATUSES
    is_bad_setting = isinstance(cause, ValueError)  # as a malformed URL or an untrusted certificate is
    return OSError(errno.EIO, f"the request failed: {type(cause).__name__}: {cause}", path), not is_bad_setting
