"""Reads and writes many small files, with the GIL released once for all of them. It is built only on Linux.

Nothing here raises an error or replaces a file. A file that meets anything unusual is dropped, with no trace left,
and the caller takes it the long way, through `OutputFile`, which knows what to do and what to say.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.errno cimport ENOENT, errno
from libc.stdio cimport snprintf
from posix.fcntl cimport AT_FDCWD, AT_SYMLINK_FOLLOW, O_CLOEXEC, O_RDONLY, O_WRONLY, open
from posix.stat cimport S_ISREG, fchmod, fstat, futimens, lstat, struct_stat
from posix.time cimport timespec
from posix.uio cimport iovec, readv
from posix.unistd cimport close, dup, fchown, write


cdef extern from "Python.h":
    bytes PyUnicode_EncodeFSDefault(str text)
    char* bytes_of "PyBytes_AS_STRING"(bytes data) nogil
    Py_ssize_t PyBytes_GET_SIZE(bytes data) nogil

cdef extern from "<fcntl.h>" nogil:
    enum: AT_EMPTY_PATH
    enum: O_TMPFILE

cdef extern from "<unistd.h>" nogil:
    int linkat(int old_folder, const char* old_path, int new_folder, const char* new_path, int flags)


@cython.final
@cython.no_gc
cdef class SmallFile:
    """A regular file of `size` bytes at `source`, on its way to a new file at `target`, which may be empty for none.

    `content` is what `read_all` has read, and then what `write_all` is to write. It is None once the file is dropped.
    """

    cdef bytes source, target, folder
    cdef public bytes content
    cdef readonly Py_ssize_t size
    cdef struct_stat original, made
    cdef bint is_dropped

    def __cinit__(self, str source not None, Py_ssize_t size, str target not None):
        self.source, self.target = PyUnicode_EncodeFSDefault(source), PyUnicode_EncodeFSDefault(target)
        self.folder = self.target[:self.target.rfind(b"/") + 1] or b"."
        self.size = size

    @property
    def identities(self):
        """The device and inode of the source, and those of the target."""
        return (self.original.st_dev, self.original.st_ino), (self.made.st_dev, self.made.st_ino)

    cdef bint load(self) noexcept nogil:
        cdef const char* target = bytes_of(self.target)
        cdef struct_stat after
        if target[0] and (lstat(target, &after) == 0 or errno != ENOENT):
            return False
        cdef int file = open(bytes_of(self.source), O_RDONLY | O_CLOEXEC)
        if file < 0:
            return False
        cdef char beyond  # asking for one byte too many shows that the file ends here
        cdef iovec parts[2]
        parts[0], parts[1] = iovec(bytes_of(self.content), self.size), iovec(&beyond, 1)
        cdef bint is_whole = (
            fstat(file, &self.original) == 0
            and S_ISREG(self.original.st_mode)
            and readv(file, parts, 2) == self.size
            and fstat(file, &after) == 0
            and after.st_size == self.size
            and is_same_time(after.st_mtim, self.original.st_mtim)
            and is_same_time(after.st_ctim, self.original.st_ctim)
        )
        close(file)
        return is_whole

    cdef bint store(self) noexcept nogil:
        """The file has no name until it is complete, and then only one that is free."""
        cdef Py_ssize_t length = PyBytes_GET_SIZE(self.content)
        cdef timespec times[2]
        times[0], times[1] = self.original.st_atim, self.original.st_mtim
        cdef int file = open(bytes_of(self.folder), O_TMPFILE | O_WRONLY | O_CLOEXEC, self.original.st_mode & 0o777)
        if file < 0:
            return False
        cdef bint is_stored = (
            self.copy_owner_and_mode(file)
            and write(file, bytes_of(self.content), length) == length
            and futimens(file, times) == 0
            and close(dup(file)) == 0  # closing may report a failed write
            and give_name(file, bytes_of(self.target))
        )
        close(file)
        return is_stored

    cdef bint copy_owner_and_mode(self, int file) noexcept nogil:
        """Set-id bits are never copied."""
        cdef unsigned mode = self.original.st_mode & 0o777
        if fstat(file, &self.made):
            return False
        if self.made.st_uid != self.original.st_uid or self.made.st_gid != self.original.st_gid:
            if fchown(file, self.original.st_uid, self.original.st_gid):
                return False
        return self.made.st_mode & 0o7777 == mode or fchmod(file, mode) == 0


cdef bint give_name(int file, const char* name) noexcept nogil:
    """Before Linux 6.10, only root may link a descriptor without the detour through /proc."""
    cdef char path[32]
    if linkat(file, "", AT_FDCWD, name, AT_EMPTY_PATH) == 0:
        return True
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file)
    return linkat(AT_FDCWD, path, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0


cdef inline bint is_same_time(timespec one, timespec other) noexcept nogil:
    return one.tv_sec == other.tv_sec and one.tv_nsec == other.tv_nsec


ctypedef bint (*Step)(SmallFile file) noexcept nogil


cdef int apply(Step step, list files) except -1:
    """To each file that has not been dropped."""
    cdef SmallFile file
    cdef list kept = [file for file in files if file.content is not None]
    cdef Py_ssize_t i, count = len(kept)
    cdef PyObject** items = PySequence_Fast_ITEMS(kept)
    with nogil:
        for i in range(count):
            (<SmallFile>items[i]).is_dropped = not step(<SmallFile>items[i])
    for file in kept:
        if file.is_dropped:
            file.content = None
    return 0


def read_all(list files not None):
    """Drops a file whose target exists, and one that changes meanwhile."""
    cdef SmallFile file
    for file in files:
        file.content = PyBytes_FromStringAndSize(NULL, file.size)
    apply(SmallFile.load, files)


def write_all(list files not None):
    """Each target appears whole or not at all, with the owner, mode and times of its source."""
    apply(SmallFile.store, files)
