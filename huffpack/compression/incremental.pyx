"""Compression of data that arrives in pieces. It is compiled, since a short message takes less than a Python call."""

cimport cython
from cpython.pyport cimport PY_SSIZE_T_MAX

from huffpack.compression.buffers import as_bytes
from huffpack.compression.parallel import JOB_SIZE, thread_count
from huffpack.compression.reading import decode_into, default_limit
from huffpack.compression.writing import BlockCutter
from huffpack.core.base.memory import Output, copy_into
from huffpack.core.frames.decoding import Scanner
from huffpack.core.frames.encoding import Encoder, bound
from huffpack.errors import HuffpackError

CONTINUE = 0  # hold back what does not fill a block
FLUSH_BLOCK = 1  # put out all the data so far; the frame goes on
FLUSH_FRAME = 2  # end the frame; more data starts another


cpdef check_flush_mode(mode):
    if mode != FLUSH_BLOCK and mode != FLUSH_FRAME:
        raise ValueError(f"mode must be FLUSH_BLOCK or FLUSH_FRAME, not {mode!r}")


def with_size_keyword(method):
    """The built-in files' `read` and `readline` refuse `size=`, which those of gzip and zstd take."""

    def call(size=-1):
        return method(size)

    return call


@cython.final
cdef class FailureGuard:
    """Lets one `with` block run at a time. Once one has failed, every later one fails too: going on would leave a
    silent gap in the data. `enter`, `record` and `leave` are its steps, for calls too short to afford a `with`.
    """

    # (type, message). Not the error itself, whose traceback would keep the buffers alive.
    cdef readonly tuple failure
    cdef bint in_use

    cpdef check_free(self):
        if self.in_use:
            raise RuntimeError("reentrant or concurrent call: an earlier call on this stream has not returned")

    @cython.critical_section
    cdef inline int enter(self) except -1:
        if self.failure is not None:
            raise self.failure[0](self.failure[1])
        self.check_free()
        self.in_use = True
        return 0

    cdef int record(self, error) except -1:
        if isinstance(error, HuffpackError):
            failure = type(error), str(error)
        else:
            failure = ValueError, f"the stream is incomplete, since an earlier call failed with {error!r}"
        with cython.critical_section(self):
            self.failure = failure
        return 0

    @cython.critical_section
    cdef inline void leave(self) noexcept:
        self.in_use = False

    def __enter__(self):
        self.enter()

    def __exit__(self, kind, error, traceback):
        try:
            if error is not None:
                self.record(error)
        finally:
            self.leave()


cdef class Compressor:
    """Compresses piece by piece. Without FLUSH_BLOCK, the results add up to what `compress` gives for the whole."""

    CONTINUE = CONTINUE
    FLUSH_BLOCK = FLUSH_BLOCK
    FLUSH_FRAME = FLUSH_FRAME

    cdef object __weakref__
    cdef object cutter
    cdef FailureGuard guard

    def __cinit__(self):
        self.guard = FailureGuard.__new__(FailureGuard)

    def __init__(self, *, level=0, order=0, threads=None):
        cutter = BlockCutter(Encoder(order, None, level), threads)
        self.guard.enter()
        self.cutter = cutter
        self.guard.leave()

    def compress(self, data, mode=CONTINUE):
        """Take any buffer, and return the blocks that it completes, which may be none. Any other mode flushes too."""
        if mode != CONTINUE:
            check_flush_mode(mode)
        source = data if type(data) is bytes else as_bytes(data)
        self.guard.enter()
        try:
            return self.take(source) if mode == CONTINUE else self.take(source) + self.end(mode)
        except BaseException as error:
            self.guard.record(error)
            raise
        finally:
            self.guard.leave()

    cdef bytes take(self, source):
        size = len(self.cutter.held) + len(source)
        if size < self.cutter.batch_size:
            self.cutter.held += source
            return b""
        return self.encode(memoryview(source), Output(bound(size)))

    cdef bytes encode(self, source, output):
        cdef size_t end = 0

        def append(blocks):
            nonlocal end
            copy_into(output, end, blocks)
            end += len(blocks)

        self.cutter.write(source, append)
        return output.finish(end)

    def flush(self, mode=FLUSH_FRAME):
        """Return all that was held back. The compressor can be used again after either mode."""
        check_flush_mode(mode)
        with self.guard:
            return self.end(mode)

    cdef bytes end(self, mode):
        output = bytearray()
        (self.cutter.end_frame if mode == FLUSH_FRAME else self.cutter.end_block)(output.extend)
        return bytes(output)


cdef class Decompressor:
    """Restores one frame piece by piece. It returns only bytes that have passed their check, and an error is final.

    The data is whole only once `eof` is true. For a series of frames, give `unused_data` to a new Decompressor.
    """

    cdef object __weakref__
    cdef object threads
    cdef object scanner
    cdef FailureGuard guard
    cdef bytearray input  # not yet scanned
    cdef Py_ssize_t wanted  # until the input is this long, there is nothing to do
    cdef bytes output
    cdef Py_ssize_t returned  # of the output, which is dropped once that is all of it
    cdef bint ended

    def __cinit__(self):
        self.scanner, self.input, self.output = Scanner(), bytearray(), b""
        self.guard = FailureGuard.__new__(FailureGuard)

    @cython.critical_section
    def __init__(self, *, threads=None):
        thread_count(threads, 0)  # refuses a bad number now, rather than in mid-stream
        self.threads = threads

    @property
    @cython.critical_section
    def eof(self):
        """Whether the frame has ended, and all of its data has been returned."""
        return self.ended and not self.output

    @property
    @cython.critical_section
    def needs_input(self):
        """False if `decompress(b"")` would return more, or the frame has ended."""
        return not self.output and not self.ended

    @property
    @cython.critical_section
    def unused_data(self):
        """What came after the frame, once `eof` is true."""
        return bytes(self.input) if self.ended and not self.output else b""

    @cython.critical_section
    def decompress(self, data, Py_ssize_t max_length=-1):
        """Take any buffer, and return what can be restored so far: at most `max_length` bytes, unless it is negative.

        Without `max_length`, a call refuses to return more than the default limit of `decompress`.
        """
        source = data if type(data) is bytes else as_bytes(data)
        cdef Py_ssize_t limit = PY_SSIZE_T_MAX if max_length < 0 else max_length
        if self.ended and not self.output:
            raise EOFError("the frame has already ended")
        self.guard.enter()
        try:
            return self.take(source, limit)
        except BaseException as error:
            self.guard.record(error)
            raise
        finally:
            self.guard.leave()

    cdef bytes take(self, source, Py_ssize_t limit):
        if limit < len(self.output) - self.returned or len(self.input) + len(source) < self.wanted:
            self.input += source
        else:
            self.advance(source, limit)
        result = self.output[self.returned:self.returned + min(limit, len(self.output))]
        self.returned += len(result)
        if self.returned == len(self.output):
            self.output, self.returned = b"", 0
        return result

    cdef advance(self, source, Py_ssize_t limit):
        cdef Py_ssize_t used
        if self.input:
            self.input += source
            del self.input[:self.restore(self.input, limit)]
        else:
            used = self.restore(source, limit)
            if used < len(source):
                self.input += memoryview(source)[used:]
        self.wanted, self.ended = self.scanner.wanted, self.scanner.frames

    cdef Py_ssize_t restore(self, data, Py_ssize_t limit) except -1:
        """Adds to the output, a little past the limit if it can, so that `needs_input` and `eof` are exact.

        Returns how much of the data that took.
        """
        cdef Py_ssize_t held = len(self.output) - self.returned, used = 0
        cdef long long size = held
        runs = []
        while size <= limit and not self.scanner.frames:
            run = self.scanner.scan(memoryview(data)[used:] if used else data, min(limit - size, JOB_SIZE), True)
            if not run.length:
                break
            runs.append(run)
            size += <long long>run.size
            used += <Py_ssize_t>run.length
            if used == len(data):
                break
        if len(runs) == 1 and not held:
            self.output = runs[0].decode()
        elif runs:
            if limit == PY_SSIZE_T_MAX and size > default_limit(len(data)):
                raise HuffpackError(f"the data expands to {size:,} bytes at once; pass max_length to take it in parts")
            output = Output(size)
            copy_into(output, 0, memoryview(self.output)[self.returned:])
            decode_into(runs, memoryview(output)[held:], self.threads)
            self.output, self.returned = output.finish(size), 0
        return used
