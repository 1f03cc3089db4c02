"""Divides bytes into parts, and says which of them are numbers, and of what layout.

Everything is judged from samples, in integer arithmetic. A wrong guess costs size or time, never correctness, so the
bytes may even change meanwhile. The cheap tests come first, and plain data leaves after them.
"""

from libc.stdint cimport int32_t
from libc.string cimport memcmp, memset

from huffpack.core.base.bits cimport LOG_UNIT
from huffpack.core.base.memory cimport View, read_view
from huffpack.core.detection.labels cimport NO_LABELS, has_recurring_pairs, phase_of_labels
from huffpack.core.detection.probes cimport WORD
from huffpack.core.detection.sample cimport Entropies, Sample, entropy_period, measure_columns, take_sample
from huffpack.core.detection.segments cimport (
    LEAST_SEARCHED,
    Profile,
    Segment,
    add_profile,
    find_segments,
    has_noisy_lane,
    is_flat,
    is_noise,
    is_rough,
    is_text,
    lane_period,
    probe_count,
    refine_cut,
)
from huffpack.core.detection.strides cimport MAX_CHANNELS, Stride, find_row, find_stride
from huffpack.core.detection.types cimport ElementType, find_type
from huffpack.core.streams.entropy cimport entropy_of


cdef enum:
    # Entropies of a sample, between which long records are looked for.
    NEARLY_EMPTY = 2 * LOG_UNIT
    PURE_NOISE = 7 * LOG_UNIT + 7 * LOG_UNIT // 8

    LEAST_PLACES = 16  # that are not constant. Fewer say nothing about the type
    LEAST_COUNTED = 1 << 16  # bytes, from which counting each lane's bytes takes little of the time
    LEAST_COLLISIONS = 4  # that make labels of what would otherwise stay noise
    MINOR_PART = 8  # of the searched bytes
    TABLES_PART = 4  # of bytes that are taken for a picture or for records, at most
    FEW_SEGMENTS = 6
    MAGIC = 16  # bytes at the start of a header that need not be text
    LEAST_HEADER = 48
    LONGEST_HEADER = 248
    MOST_COLOURS = 4
    COLUMN_COST = 48  # bytes, for its table
    MOST_CHANNELS = 16  # of a pixel or a sound. More that are alike make a short row

    # What elements must save, as a part of the entropy of plain bytes: see least_gain().
    SMALLEST_GAIN_PART = 128
    LARGEST_GAIN_PART = 6
    GAIN_PART_PER_BIT = 24
    UNLIKE_COLUMNS_PART = 12  # that codes of their own must save on the residuals, for channels to be a record's fields

cdef ElementType TEXT = ElementType(0, 0, 0, False), BYTE = ElementType(1, 0, 0, False)


cdef inline size_t length_of(const Segment* segment) noexcept nogil:
    return segment.end - segment.start


cdef inline bint has_measurements(const Segment* segment) noexcept nogil:
    """Whether its profile is that of floats, or of other numbers whose low bytes are noise."""
    return has_noisy_lane(&segment.profile) and lane_period(&segment.profile) > 1


cdef bint is_program(const uint8_t* src, const Segment* segments, size_t count, size_t size) noexcept nogil:
    """Whether the segments are like machine code and its many short tables, which would take long and save little.

    Data is mostly numbers of one width, or floats. Or it has few segments, and those without a width are text, noise
    or padding. Pictures of bytes count as programs here, and are told from them later, by their stride.
    """
    cdef size_t by_period[WORD + 1]
    cdef size_t i, length, measured = 0, rough = 0
    cdef const Profile* profile
    cdef unsigned period
    memset(by_period, 0, sizeof(by_period))
    for i in range(count):
        profile, length = &segments[i].profile, length_of(segments + i)
        period = lane_period(profile)
        by_period[period] += length
        measured += length * (period > 1 and has_noisy_lane(profile))
        if period == 1 and count <= FEW_SEGMENTS and not (is_flat(profile) or is_noise(profile)):
            rough += length * (not is_text(src + segments[i].start, length))
    if count <= FEW_SEGMENTS:
        return rough >= size // MINOR_PART
    return max(measured, by_period[2], by_period[4], by_period[8]) <= size - size // MINOR_PART


cdef bint stands_out(const Segment* segment, size_t size) noexcept nogil:
    """Whether a segment of what seems a program is worth a close look all the same."""
    if length_of(segment) < size // MINOR_PART:
        return False
    if lane_period(&segment.profile) == 1:
        return length_of(segment) >= size - size // MINOR_PART
    return length_of(segment) >= size // 2 or has_measurements(segment) and is_rough(&segment.profile)


cdef ElementType type_of(const Segment* segment, const uint8_t* src, uint64_t position, Sample* sample) noexcept nogil:
    """Takes the sample only if it needs one."""
    cdef unsigned period = lane_period(&segment.profile)
    cdef size_t size = length_of(segment)
    if period == 1 and (is_noise(&segment.profile) or size < LEAST_COUNTED and not is_flat(&segment.profile)):
        return BYTE
    take_sample(sample, src + segment.start, size)
    if sample.count < LEAST_PLACES:
        return BYTE
    if not has_measurements(segment):  # then a few sharp edges can make a profile uneven
        period = entropy_period(sample)
    return find_type(sample, period, position + segment.start) if period > 1 else BYTE


cdef inline void ensure_sample(Sample* sample, const uint8_t* src, size_t size) noexcept nogil:
    """Keeps the sample in hand if it is of these very bytes."""
    if sample.src != src or sample.size != size:
        take_sample(sample, src, size)


cdef inline int32_t least_gain(int32_t plain, bint are_floats) noexcept nogil:
    """What elements must save on bytes of this entropy.

    Bytes that are nearly noise have no other way to shrink. The further they are from that, the more they gain from
    what a sample's entropy does not show: runs, matches, and codes that follow their changes. Floats are noise, even
    where they lie among zeros.
    """
    cdef int32_t gain = 0 if are_floats else plain * (8 * LOG_UNIT - plain) // (GAIN_PART_PER_BIT * LOG_UNIT)
    return min(max(gain, plain // SMALLEST_GAIN_PART), plain // LARGEST_GAIN_PART)


cdef ElementLayout layout_of(Part* part, const uint8_t* src, ElementType type, Stride stride,
                             Sample* sample) noexcept nogil:
    """Its width is 0 unless elements promise to save enough of the plain size, which this also estimates."""
    cdef ElementLayout layout = ElementLayout(0, 0, False, False, 0, 0, 0)
    if stride.bytes == 1 and not stride.is_smooth:
        return layout
    ensure_sample(sample, src, part.size)
    if sample.count < LEAST_PLACES:  # long runs of one element. Plain bytes are tried as well
        return ElementLayout(WORD, 0, False, False, 1, 0, 0) if stride.bytes in (2, 4, 8) else layout
    cdef size_t channels = stride.bytes // type.width
    cdef size_t columns = stride.bytes if stride.bytes <= MAX_CHANNELS else type.width
    cdef Entropies bits = measure_columns(sample, columns, type.width)
    cdef uint64_t varied = <uint64_t>part.size * sample.count // sample.tried  # bytes that are not constant
    cdef int32_t by_column = bits.by_column + 8 * LOG_UNIT * COLUMN_COST * columns // varied
    if bits.plain - min(by_column, bits.by_lane) <= least_gain(bits.plain, type.mantissa > 0):
        return layout
    # A few smooth channels do as well by differences, which are faster.
    cdef int32_t unlike = bits.by_lane // UNLIKE_COLUMNS_PART if stride.is_smooth or type.width > 1 else 0
    cdef bint is_record = channels > (MOST_COLOURS if stride.is_smooth else 1) and by_column < bits.by_lane - unlike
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
    """Gives a part that looks like noise a layout, if it is made of labels."""
    ensure_sample(sample, src, part.size)
    cdef unsigned width = WORD if has_recurring_pairs(sample) else 0
    cdef int phase
    while width > 1:
        phase = phase_of_labels(sample, width, -position % WORD, LEAST_COLLISIONS)
        if phase != NO_LABELS:
            part.layout = ElementLayout(width, 0, False, False, 1, 0, 0)
            part.lead, part.plain_size = phase + text_before(src, part.size), part.size - part.size // MINOR_PART
            return True
        width //= 2
    return False


cdef void find_layouts(Part* part, const uint8_t* src, ElementType type, const Profile* profile, Sample* sample,
                       uint64_t position, int level) noexcept nogil:
    cdef Stride stride = find_stride(src, part.size, type.width, False)
    if type.width == 1 and stride.bytes in (2, 4, 8):  # the profile has missed them
        ensure_sample(sample, src, part.size)
        type = find_type(sample, stride.bytes, position) if sample.count >= LEAST_PLACES else type
    part.layout = layout_of(part, src, type, stride, sample)
    part.lead = type.phase + text_before(src, part.size)
    if not part.layout.width and part.size >= LEAST_COUNTED and is_noise(profile):
        if take_labels(part, src, sample, position):
            return
    if not level or part.layout.row or not NEARLY_EMPTY <= entropy_of(src, part.size).bits < PURE_NOISE:
        return
    cdef Stride longer = find_stride(src, part.size, type.width, True)
    if longer.bytes == type.width or longer.bytes == stride.bytes:
        return
    cdef ElementLayout layout = layout_of(part, src, type, longer, sample)
    if layout.width and (layout.is_record or longer.is_smooth):
        part.layout, part.rival = layout, part.layout


cdef void find_types(const uint8_t* src, Segment* segments, size_t count, bint in_program, uint64_t position,
                     Sample* sample, ElementType* types) noexcept nogil:
    """Refines the cuts around the segments that get a close look. The others are bytes, or text if they are long."""
    cdef bint is_examined[MAX_SEGMENTS]
    cdef size_t i, size = segments[count - 1].end
    for i in range(count):
        is_examined[i] = not in_program or stands_out(segments + i, size)
        if i and (is_examined[i - 1] or is_examined[i]):
            refine_cut(src, segments + i - 1)
    sample.src = NULL
    for i in range(count):
        types[i] = BYTE
        if count > 1 and (is_examined[i] or length_of(segments + i) >= size // MINOR_PART):
            types[i] = TEXT if is_text(src + segments[i].start, length_of(segments + i)) else BYTE
        if types[i].width and is_examined[i]:
            types[i] = type_of(segments + i, src, position, sample)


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
    cdef size_t i, start = 0, count = find_segments(src, size, True, segments)
    cdef bint in_program = is_program(src, segments, count, size)
    cdef size_t tables = 0  # bytes of the part in hand that lie in short tables, which were passed over
    cdef Profile profile  # of the part in hand
    if not in_program and probe_count(size, False) > probe_count(size, True):
        count = find_segments(src, size, False, segments)
    find_types(src, segments, count, in_program, position, &sample, types)
    memset(&profile, 0, sizeof(Profile))
    for i in range(count):
        add_profile(&profile, &segments[i].profile)
        if in_program and lane_period(&segments[i].profile) > 1 and not stands_out(segments + i, size):
            tables += length_of(segments + i)
        if i + 1 < count and not memcmp(types + i, types + i + 1, sizeof(ElementType)):
            continue
        memset(part, 0, sizeof(Part))
        part.start, part.size = start, segments[i].end - start
        if types[i].width > 1 or types[i].width and part.size >= max(in_program * size // 2, TABLES_PART * tables):
            find_layouts(part, src + start, types[i], &profile, &sample, position + start, level)
        if part > parts and not part.layout.width and not (part - 1).layout.width:
            (part - 1).size += part.size
        else:
            part += 1
        start, tables = segments[i].end, 0
        memset(&profile, 0, sizeof(Profile))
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
