"""Where blocks meet a base: it writes blocks of deltas, finds their partners again, and says what base is needed.

A base is any object with two methods. `fetch(key, offset, size)` gives those bytes of the file that has this key, or
fewer if it lacks them; they stay valid until the same thread fetches again. `describe(key)` names that file.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t, uintptr_t

from huffpack.core.base.kernels cimport MARGIN, kernel
from huffpack.core.base.memory cimport borrow_workspace, read_view, return_workspace, write_view
from huffpack.core.base.payload cimport Upcoming, Workspace, Writer, reserve
from huffpack.core.base.status cimport NO_MEMORY, NO_ROOM, fail
from huffpack.core.deltas.decoder cimport read_reference
from huffpack.core.deltas.encoder cimport Pair, delta_encoder_scratch, deltas_bound, encode_deltas
from huffpack.core.deltas.format cimport Reference, is_element
from huffpack.core.frames.blocks cimport DELTAS, MAX_BLOCK, MAX_FRAMING, close_block, open_block

from huffpack.core.frames.notes import BASE_TAG, write_note
from huffpack.errors import BASE_ADVICE, BaseError


cdef enum:
    LONGEST_DESCRIPTION = 1000  # bytes that a message shows


def write_base_note(str description not None):
    """The block that starts a frame which has deltas."""
    return write_note(BASE_TAG + description.encode("utf-8", "backslashreplace"))


cdef str base_description(const Block* note):
    """What a base note says. Anyone can write one, so nothing in the result can steer a terminal."""
    cdef const uint8_t* text = note.start + note.header_size + 1
    shown = text[:min(note.stored - 1, <size_t>LONGEST_DESCRIPTION)].decode("utf-8", "replace")
    return "".join([character if character.isprintable() else "\ufffd" for character in shown])


def delta_bound(size_t size):
    """The room that delta_block_into() needs for `size` bytes."""
    return deltas_bound(size) + MAX_FRAMING + MARGIN


def delta_block_into(data, partner, uint32_t key, uint64_t offset, unsigned width, unsigned mantissa,
                     uint64_t position, out):
    """Encode the bytes at `position` of a frame as one block, against those at `offset` of the base's file `key`.

    They are elements of `width` bytes: floats with `mantissa` bits, or integers if that is 0. Returns its length.
    """
    cdef View source = read_view(data), other = read_view(partner), target = write_view(out)
    if not is_element(width, mantissa):
        raise ValueError(f"no elements have {width} bytes and {mantissa} bits of mantissa")
    if source.size != other.size or not 0 < source.size <= MAX_BLOCK or source.size % width:
        raise ValueError("the data and its partner must be the same number of whole elements, and fit one block")
    if target.size < delta_bound(source.size):
        fail(NO_ROOM, 0)
    cdef bint is_live = source.is_live() or other.is_live()
    cdef Pair pair = Pair(source.start, other.start, source.size, width, mantissa, is_live, Reference(key, offset, 0))
    cdef Block block
    block.type, block.position, block.size, block.is_final = DELTAS, position, pair.size, False
    cdef Writer sink = open_block(&block, deltas_bound(pair.size), target.start)
    # What is live lies in an array, which likely goes on. The next job of a file has not been read yet.
    cdef uintptr_t end = <uintptr_t>source.start + pair.size
    cdef Upcoming upcoming = Upcoming(end, end + pair.size * is_live)
    sink.upcoming = &upcoming
    cdef Workspace workspace = borrow_workspace()
    cdef uint8_t* scratch = reserve(&workspace, delta_encoder_scratch(pair.size))
    cdef uint32_t content
    if scratch:
        with nogil:
            content = encode_deltas(&sink, pair, scratch)
            close_block(&block, content, sink, target.start)
    return_workspace(workspace)
    if not scratch:
        fail(NO_MEMORY, 0)
    return block.length


cdef View attach_partner(Block* block, object base, str needed, bint checks):
    """Sets block.partner, which is valid while the result lives. `needed` is what the frame's base note says.

    Unless this `checks` the partner, a wrong one makes the block fail as if it were damaged. Any other type of block is
    left alone. So is one whose reference is damaged, which will then fail to decode.
    """
    cdef Reference reference
    if block.type != DELTAS:
        return None
    if not read_reference(block.start + block.header_size, block.stored, block.size, &reference):
        return None
    if base is None:
        raise missing_base(needed)
    cdef View partner = read_view(base.fetch(reference.key, reference.offset, block.size))
    cdef bint is_right = partner.size == block.size
    if is_right and checks:
        with nogil:
            is_right = kernel.crc32c(0, partner.start, partner.size) == reference.crc
    if not is_right:
        raise wrong_base(needed or "another", base.describe(reference.key))
    block.partner = partner.start
    return partner


cdef wrong_base(str needed, str given):
    """A description ends with a hash in brackets. Two versions share that if their last tensors were not trained."""
    remark = "; the tails agree, but the rest differs" if given.rpartition("(")[2] in needed else ""
    return BaseError(f"wrong base: the data needs {needed}, not {given}{remark}")


def missing_base(needed):
    return BaseError(f"the data needs its base{', ' + needed if needed else ''}; {BASE_ADVICE}")
