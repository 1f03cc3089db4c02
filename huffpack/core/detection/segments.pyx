"""Cuts bytes where their kind changes, such as from a header to a tensor, or from one phase of floats to another.

The high bytes of numbers resemble those of their neighbours, and the low bytes do not. So the *profile* of a probe of
256 bytes, which says how much each lane varies, shows the width and the phase of its elements. Probes lie at even
steps, and where two disagree, bisection finds the cut.
"""

from libc.stdint cimport uint64_t
from libc.stdlib cimport abs
from libc.string cimport memcpy

from huffpack.core.base.bits cimport load64, prefetch
from huffpack.core.detection.probes cimport gap, scattered


cdef enum:
    PROBE = 256  # bytes
    PER_LANE = PROBE // WORD  # gaps of a probe in one lane
    LEAST_STEP = 4096  # bytes from one probe to the next
    QUICK_STEP = 16384  # in a first look, beyond a few probes
    FEW_PROBES = 8
    SECOND_LOOK = 3 * PROBE  # a change counts only if it still holds this much later
    PRECISION = 64  # bytes, to which a cut is found

    # Mean gaps.
    CHANGE = 6  # between the same lane of two kinds of data. Chance gives about 1
    NOISE = 13  # above this, bytes hardly repeat
    ROUGH = 7  # above this lie floats, of which half the bytes or more are noise, but no table of addresses
    FLAT = 2  # below this in every lane, data is nearly constant, which suits any kind of element

    # Lanes are unlike if they differ by both of these.
    CONTRAST_PART = 6  # of the largest gap of any lane
    CONTRAST_VARIANCE = 22  # times the sum of the gaps in a lane, which makes four standard deviations or more

    TEXT_RUN = 32  # bytes
    MOST_TEXT_RUNS = 32
    CONTROLS_PART = 128  # of text, at most, are control characters; a tenth of noise is
    SPACES_PART = 64  # of text, at least, are spaces or line ends, unless it is ASCII


cdef bint is_text(const uint8_t* src, size_t size) noexcept nogil:
    """For at least TEXT_RUN bytes. It reads few cache lines, since it is all that text pays for the search."""
    cdef uint8_t sample[MOST_TEXT_RUNS * TEXT_RUN]
    cdef size_t i, runs = min(2 + size // LEAST_STEP // 2, <size_t>MOST_TEXT_RUNS), n = runs * TEXT_RUN
    cdef unsigned short controls = 0, spaces = 0
    cdef uint8_t byte, combined = 0
    for i in range(runs):
        memcpy(sample + i * TEXT_RUN, src + scattered(i, size // TEXT_RUN) * TEXT_RUN, TEXT_RUN)
    for i in range(n):
        byte = sample[i]
        controls += (byte < 32) & (<uint8_t>(byte - 9) > 4)
        spaces += (byte == 32) | (byte == 10)
        combined |= byte
    return controls <= n // CONTROLS_PART and (combined < 128 or spaces >= n // SPACES_PART)


cdef Profile probe(const uint8_t* src, size_t at) noexcept nogil:
    """Of the PROBE + WORD bytes from `at`, which is a multiple of WORD."""
    cdef uint8_t gaps[PROBE]
    cdef uint64_t first = 0, second = 0  # a byte for each lane, which holds the gaps of half a probe
    cdef Profile profile
    cdef size_t i
    src += at
    for i in range(PROBE):
        gaps[i] = gap(src[i + WORD], src[i])
    for i in range(0, PROBE, 16):
        first += load64(gaps + i)
        second += load64(gaps + i + WORD)
    for i in range(WORD):
        profile.gaps[i] = (first >> 8 * i & 0xFF) + (second >> 8 * i & 0xFF)
    profile.probes = 1
    return profile


cdef inline int32_t largest_gap(const Profile* profile) noexcept nogil:
    cdef int32_t i, largest = 0
    for i in range(WORD):
        largest = max(largest, profile.gaps[i])
    return largest


cdef inline int32_t total_gap(const Profile* profile) noexcept nogil:
    cdef int32_t i, total = 0
    for i in range(WORD):
        total += profile.gaps[i]
    return total


cdef bint is_noise(const Profile* profile) noexcept nogil:
    return total_gap(profile) > NOISE * PROBE * profile.probes


cdef bint is_rough(const Profile* profile) noexcept nogil:
    return total_gap(profile) > ROUGH * PROBE * profile.probes


cdef bint has_noisy_lane(const Profile* profile) noexcept nogil:
    return largest_gap(profile) > NOISE * PER_LANE * profile.probes


cdef bint is_flat(const Profile* profile) noexcept nogil:
    return largest_gap(profile) < FLAT * PER_LANE * profile.probes


cdef void add_profile(Profile* total, const Profile* more) noexcept nogil:
    cdef size_t i
    for i in range(WORD):
        total.gaps[i] += more.gaps[i]
    total.probes += more.probes


cdef bint differs(const Profile* one, const Profile* mean) noexcept nogil:
    """Whether one probe is of another kind than several."""
    cdef int32_t i, most = 0
    for i in range(WORD):
        most = max(most, abs(one.gaps[i] * mean.probes - mean.gaps[i]))
    return most >= CHANGE * PER_LANE * mean.probes


cdef int32_t distance(const Profile* one, const Profile* mean) noexcept nogil:
    cdef int32_t i, total = 0
    for i in range(WORD):
        total += abs(one.gaps[i] * mean.probes - mean.gaps[i])
    return total // mean.probes


cdef void refine_cut(const uint8_t* src, Segment* before) noexcept nogil:
    """Moves the cut after this segment to within PRECISION of where the kind changes."""
    cdef Segment* after = before + 1
    cdef size_t middle, low = before.last_probe, high = after.first_probe
    cdef Profile here
    while high - low > PRECISION:
        middle = (low + high) // (2 * WORD) * WORD
        here = probe(src, middle)
        if distance(&here, &before.profile) < distance(&here, &after.profile):
            low = middle
        else:
            high = middle
    before.end = after.start = (low + PROBE // 2 + PRECISION // 2) // WORD * WORD


cdef size_t flat_from(const uint8_t* src, size_t first, size_t step, size_t count) noexcept nogil:
    """The first of the probes at the end that are all flat. Such an end may be a mask, or padding."""
    cdef Profile here
    while count:
        here = probe(src, first + (count - 1) * step)
        if not is_flat(&here):
            break
        count -= 1
    return count


cdef size_t probe_count(size_t size, bint is_quick) noexcept nogil:
    cdef size_t count = min(max(size // LEAST_STEP, 1), <size_t>MAX_SEGMENTS)
    return min(count, FEW_PROBES + size // QUICK_STEP) if is_quick else count


cdef size_t find_segments(const uint8_t* src, size_t size, bint is_quick, Segment* segments) noexcept nogil:
    """Covers at least LEAST_SEARCHED bytes, and returns with how many segments. They start at multiples of WORD.

    Each cut lies halfway between two probes. No segment is shorter than LEAST_SEARCHED, even after refine_cut().
    """
    cdef size_t count = probe_count(size, is_quick)
    cdef size_t i, line, at, step = size // count // WORD * WORD, first = (step - PROBE - WORD) // 2 // WORD * WORD
    cdef Segment* segment = segments
    cdef Profile here, later
    for i in range(count):
        for line in range(0, PROBE + WORD, 64):
            prefetch(src + first + i * step + line)
    cdef size_t flat_end = flat_from(src, first, step, count)
    segment.start, segment.last_probe, segment.profile = 0, first, probe(src, first)
    for i in range(1, count):
        at = first + i * step
        here = probe(src, at)
        if not differs(&here, &segment.profile) or is_flat(&here) and i < flat_end:
            add_profile(&segment.profile, &here)
            segment.last_probe = at
            continue
        later = probe(src, at + SECOND_LOOK)
        if differs(&later, &segment.profile) and (i >= flat_end or not is_flat(&later)):
            add_profile(&here, &later)
            segment.end = (segment + 1).start = (segment.last_probe + at) // (2 * WORD) * WORD
            segment += 1
            segment.first_probe, segment.last_probe, segment.profile = at, at + SECOND_LOOK, here
    segment.end = size
    return segment - segments + 1


cdef unsigned lane_period(const Profile* profile) noexcept nogil:
    """After how many lanes the profile repeats: 1, 2, 4 or 8. No element is wider than that."""
    cdef Profile folded = profile[0]
    cdef int32_t contrast, largest
    cdef unsigned i, period = WORD
    while period > 1:
        contrast = largest = 0
        for i in range(period // 2):
            contrast = max(contrast, abs(folded.gaps[i] - folded.gaps[i + period // 2]))
            largest = max(largest, max(folded.gaps[i], folded.gaps[i + period // 2]))
            folded.gaps[i] += folded.gaps[i + period // 2]
        if CONTRAST_PART * contrast > largest and <uint64_t>contrast * contrast > CONTRAST_VARIANCE * <uint64_t>largest:
            break
        period //= 2
    return period
