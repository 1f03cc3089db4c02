"""Divides bytes into parts, and says which of them are numbers, and of what layout.

Everything is judged from samples, in integer arithmetic. A wrong guess costs size or time, never correctness, so the
bytes may even change meanwhile. The cheap tests come first, and plain data leaves after them.
"""

from libc.stdint cimport int32_t
from libc.string cimport memcmp, memset

from huffpack.core.base.bits cimport LOG_UNIT
from huffpack.core.base.memory cimport View, read_view
from huffpack.core.detection.probes cimport WORD
from huffpack.core.detection.sample cimport Entropies, Sample, entropy_period, measure_columns, take_sample
from huffpack.core.detection.segments cimport (
    LEAST_SEARCHED,
    Segment,
    find_segments,
    has_noisy_lane,
    is_flat,
    is_noise,
    is_text,
    lane_period,
)
from huffpack.core.detection.strides cimport MAX_CHANNELS, Stride, find_row, find_stride
from huffpack.core.detection.types cimport ElementType, find_labels_in_noise, find_type
from huffpack.core.streams.entropy cimport entropy_of


cdef enum:
    # Entropies of a sample, between which long records are looked for.
    NEARLY_EMPTY = 2 * LOG_UNIT
    PURE_NOISE = 7 * LOG_UNIT + 7 * LOG_UNIT // 8

    LABELS_ENTROPY = 7 * LOG_UNIT + LOG_UNIT // 2  # at least, where values that recur are labels rather than matches
    LEAST_PLACES = 16  # that are not constant. Fewer say nothing about the type
    LEAST_COUNTED = 1 << 16  # bytes, from which counting each lane's bytes takes little of the time
    MINOR_PART = 8  # of the searched bytes
    TABLES_PART = 4  # of bytes that are taken for a picture or for records, at most
    FEW_SEGMENTS = 6
    MAGIC = 16  # bytes at the start of a header that need not be text
    LEAST_HEADER = 48
    LONGEST_HEADER = 248
    LONG_RECORD = 128  # bytes
    MOST_COLOURS = 4
    COLUMN_COST = 48  # bytes, for its table
    MOST_CHANNELS = 16  # of a pixel or a sound. More that are alike make a short row
    # What elements must save, as a part of the entropy of plain bytes, to repay their time.
    QUICK_GAIN_PART = 32
    THOROUGH_GAIN_PART = 128
    SURE_GAIN_PART = 6  # where matches are likely to do better
    DENSE_BITS = 7  # of entropy in a byte, from which matches are not
    PATCHY_PART = 10  # of the places, that are constant
    UNLIKE_COLUMNS_PART = 12  # that codes of their own must save on the residuals, for channels to be a record's fields

cdef ElementType BYTE = ElementType(1, 0, 0, False)


cdef ElementType type_of(const Segment* segment, const uint8_t* src, uint64_t position, size_t least,
                         Sample* sample) noexcept nogil:
    """Takes the sample only if it needs one. The width is 0 for text."""
    sample.src = NULL
    if segment.is_text:
        return ElementType(0, 0, 0, False)
    cdef unsigned period = lane_period(&segment.profile)
    cdef size_t size = segment.end - segment.start
    if period == 1 and (is_noise(&segment.profile) or size < LEAST_COUNTED and not is_flat(&segment.profile)):
        return BYTE
    if size < least:
        return BYTE
    take_sample(sample, src + segment.start, size)
    if sample.count < LEAST_PLACES:
        return BYTE
    if period == 1 or not has_noisy_lane(&segment.profile):
        period = max(period, entropy_period(sample))
    return find_type(sample, period, position + segment.start) if period > 1 else BYTE


cdef inline void ensure_sample(Sample* sample, const uint8_t* src, size_t size) noexcept nogil:
    """Keeps the sample in hand if it is of these very bytes."""
    if sample.src != src or sample.size != size:
        take_sample(sample, src, size)


cdef inline bint saves(int32_t entropy, int32_t before, int32_t part) noexcept nogil:
    return entropy < before - before // part


cdef ElementLayout layout_of(Part* part, const uint8_t* src, ElementType type, Stride stride, Sample* sample,
                             int32_t gain_part) noexcept nogil:
    """Its width is 0 unless elements promise to save that part of the plain size, which this also estimates."""
    cdef ElementLayout layout = ElementLayout(0, 0, False, False, 0, 0, 0)
    if stride.bytes == 1 and not stride.is_smooth:
        return layout
    ensure_sample(sample, src, part.size)
    if sample.count < LEAST_PLACES:  # long runs of one element. Plain bytes are tried as well
        return ElementLayout(WORD, 0, False, False, 1, 0, 0) if stride.bytes in (2, 4, 8) else layout
    # Long records that are mostly empty, such as the rows of a fax, do nearly as well as plain bytes, and far faster.
    if stride.bytes > LONG_RECORD and sample.count < sample.tried // 2 and not type.mantissa:
        return layout
    cdef size_t channels = stride.bytes // type.width
    cdef size_t columns = stride.bytes if stride.bytes <= MAX_CHANNELS else type.width
    cdef Entropies bits = measure_columns(sample, columns, type.width)
    cdef uint64_t varied = <uint64_t>part.size * sample.count // sample.tried  # bytes that are not constant
    cdef int32_t by_column = bits.by_column + 8 * LOG_UNIT * COLUMN_COST * columns // varied
    if gain_part == THOROUGH_GAIN_PART and bits.plain < DENSE_BITS * LOG_UNIT:  # machine code has faint strides too
        gain_part = SURE_GAIN_PART
    # A few smooth channels do as well by differences, which are faster.
    cdef bint is_record = channels > (MOST_COLOURS if stride.is_smooth else 1) and saves(
        by_column, bits.by_lane, UNLIKE_COLUMNS_PART if stride.is_smooth or type.width > 1 else gain_part
    )
    # Integers with constant runs among them are mostly a program's tables, which are slow to code and seldom uniform.
    if not type.mantissa and not is_record and sample.count < sample.tried - sample.tried // PATCHY_PART:
        gain_part = SURE_GAIN_PART
    if not saves(min(by_column, bits.by_lane), bits.plain, gain_part):
        return layout
    part.plain_size = varied * bits.plain // (8 * LOG_UNIT)
    layout = ElementLayout(type.width, type.mantissa, type.swapped, is_record, channels, 0, 0)
    if is_record or channels > MOST_CHANNELS and type.width >= 4:
        return layout
    if channels > MOST_CHANNELS:
        layout.channels, layout.row = 1, channels
    elif channels <= MOST_COLOURS or type.width > 1:
        layout.row = find_row(sample, type, channels)
    return layout


cdef size_t text_before(const uint8_t* src, size_t size) noexcept nogil:
    """The length, in whole words, of a short header of text such as a .npy file's. It would spoil a small array."""
    cdef size_t length = MAGIC
    while length < min(size // 2, <size_t>LONGEST_HEADER) and is_printable(src + length):
        length += WORD
    return length if MAGIC + LEAST_HEADER <= length < min(size // 2, <size_t>LONGEST_HEADER) else 0


cdef inline bint is_printable(const uint8_t* word) noexcept nogil:
    cdef size_t i
    for i in range(WORD):
        if not (32 <= word[i] < 127 or word[i] == 10):
            return False
    return True


cdef bint take_labels(Part* part, const uint8_t* src, Sample* sample, uint64_t position) noexcept nogil:
    """Gives the part a layout if it is made of labels whose single bytes show nothing."""
    if part.size < LEAST_COUNTED:
        return False
    ensure_sample(sample, src, part.size)
    cdef ElementType type = find_labels_in_noise(sample, position)
    if not type.width or entropy_of(src, part.size).bits < LABELS_ENTROPY:
        return False
    part.layout = ElementLayout(type.width, 0, False, False, 1, 0, 0)
    part.lead, part.plain_size = type.phase + text_before(src, part.size), part.size // 8 * DENSE_BITS
    return True


cdef void find_layouts(Part* part, const uint8_t* src, ElementType type, Sample* sample, uint64_t position,
                       int level) noexcept nogil:
    cdef Stride stride = find_stride(src, part.size, type.width, False)
    if type.width == 1 and stride.bytes in (2, 4, 8):  # the profile has missed them
        take_sample(sample, src, part.size)
        type = find_type(sample, stride.bytes, position) if sample.count >= LEAST_PLACES else type
    part.layout = layout_of(part, src, type, stride, sample, QUICK_GAIN_PART)
    part.lead = type.phase + text_before(src, part.size)
    if not part.layout.width and take_labels(part, src, sample, position):
        return
    if not level or part.layout.row or not NEARLY_EMPTY <= entropy_of(src, part.size).bits < PURE_NOISE:
        return
    cdef Stride longer = find_stride(src, part.size, type.width, True)
    if longer.bytes == type.width or longer.bytes == stride.bytes and part.layout.width:
        return
    cdef ElementLayout layout = layout_of(part, src, type, longer, sample, THOROUGH_GAIN_PART)
    if layout.width and (layout.is_record or longer.is_smooth):
        part.layout, part.rival = layout, part.layout


cdef size_t least_examined(const Segment* segments, size_t count, size_t size) noexcept nogil:
    """The size from which a segment is worth a close look.

    A program has many short tables of all kinds, which would take long and save little. Data has few segments, or
    mostly such of one width, or floats.
    """
    cdef size_t by_period[WORD + 1]
    cdef size_t i, length, noisy = 0
    cdef unsigned period
    memset(by_period, 0, sizeof(by_period))
    for i in range(count):
        period, length = lane_period(&segments[i].profile), segments[i].end - segments[i].start
        by_period[period] += length
        noisy += length if period > 1 and has_noisy_lane(&segments[i].profile) else 0
    if count <= FEW_SEGMENTS:
        return 0 if by_period[1] < size // 2 else size // MINOR_PART
    return 0 if max(noisy, by_period[2], by_period[4], by_period[8]) > size - size // MINOR_PART else size // 2


cdef size_t find_parts(const uint8_t* src, size_t size, uint64_t position, int level, Part* parts) noexcept nogil:
    """Covers up to SEARCHED bytes, which lie at `position` of their frame. Returns with how many parts."""
    memset(parts, 0, sizeof(Part))
    parts.size = size
    if size < LEAST_SEARCHED or is_text(src, size):
        return 1
    cdef Segment segments[MAX_SEGMENTS]
    cdef ElementType types[MAX_SEGMENTS]
    cdef Sample sample
    cdef Part* part = parts
    cdef size_t i, start = 0, count = find_segments(src, size, segments)
    cdef size_t least = least_examined(segments, count, size)
    cdef size_t tables = 0  # bytes of the part in hand that lie in short tables, which were passed over
    for i in range(count):
        types[i] = type_of(segments + i, src, position, least, &sample)
    for i in range(count):
        if segments[i].end - segments[i].start < least and lane_period(&segments[i].profile) > 1:
            tables += segments[i].end - segments[i].start
        if i + 1 < count and not memcmp(types + i, types + i + 1, sizeof(ElementType)):
            continue
        memset(part, 0, sizeof(Part))
        part.start, part.size = start, segments[i].end - start
        if types[i].width > 1 or types[i].width and part.size >= max(least, TABLES_PART * tables):
            find_layouts(part, src + start, types[i], &sample, position + start, level)
        if part > parts and not part.layout.width and not (part - 1).layout.width:
            (part - 1).size += part.size
        else:
            part += 1
        start, tables = segments[i].end, 0
    return part - parts


def parts_of(data, uint64_t position=0, int level=0):
    """What the encoder finds in a buffer that starts at `position` of a frame, as a dict for each Part."""
    cdef View view = read_view(data)
    cdef Part parts[MAX_PARTS]
    cdef size_t i, start = 0
    found = []
    while start < view.size:
        for i in range(find_parts(view.start + start, min(view.size - start, <size_t>SEARCHED), position + start, level,
                                  parts)):
            parts[i].start += position + start
            found.append(parts[i])
        start += SEARCHED
    return found
