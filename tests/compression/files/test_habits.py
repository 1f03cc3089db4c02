"""What users of gzip and compression.zstd take for granted."""

import errno
import io
import sys
import threading
import weakref

import numpy as np
import pytest

import huffpack
from huffpack.compression.parallel import run_in_order
from tests.samples import prose


def test_keywords():
    with huffpack.open(io.BytesIO(huffpack.compress(b"one\ntwo\n"))) as file:
        assert file.peek(size=1).startswith(b"o")
        assert (file.read(size=1), file.readline(size=2), file.read1(size=1)) == (b"o", b"ne", b"\n")
        assert file.seek(offset=-2, whence=io.SEEK_END) == 6


def test_mode_letters_in_either_order():
    assert huffpack.open(io.BytesIO(huffpack.compress(b"one\n")), "tr", encoding="ascii").read() == "one\n"


@pytest.mark.parametrize("dtype", ["M8[s]", "m8[ns]", "M8[D],i4"])
def test_arrays_without_a_buffer_format(dtype):
    array = np.frombuffer(prose(960), dtype)
    for part in (array, array[::3]):
        out = np.empty(part.shape, dtype)
        huffpack.decompress_into(huffpack.compress(part), out)
        assert out.tobytes() == part.tobytes()


def test_objects_cannot_hide_behind_a_date():
    with pytest.raises(TypeError):
        huffpack.decompress_into(huffpack.compress(bytes(16)), np.zeros(1, "M8[s],O"))


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(("mode", "line"), [("wb", b"a line\n"), ("wt", "a line\n")])
@pytest.mark.parametrize("repeats", [1, 100_000])
def test_closing_does_not_hide_why_a_write_failed(error, mode, line, repeats):
    class Failing(io.BytesIO):
        def write(self, _):
            raise error

    with pytest.raises(type(error)), huffpack.open(Failing(), mode) as file:
        file.writelines([line * repeats] * (100_000 // repeats))
    assert file.closed


def test_threads_hold_no_job_once_the_call_returns():
    """A job's view would keep its buffer from being resized or handed over."""

    class Job:
        pass

    def work(job):
        seen.append(weakref.ref(job))
        both.wait(10)
        if threading.get_ident() != caller:  # stalls this thread right after it reports its end
            sys.setprofile(
                lambda frame, event, _: event == "return" and frame.f_code.co_name == "_help" and go.wait(10)
            )

    seen, both, go, caller = [], threading.Barrier(2), threading.Event(), threading.get_ident()
    run_in_order((Job() for _ in range(2)), work, lambda _: None, 2)
    alive = [job() for job in seen]
    go.set()
    assert alive == [None, None]
