# What the encoder and the decoder of array elements share (docs/format-arrays.md).


# What is known of an array before its values are seen. It guides the encoder; a block carries all that decoding needs.
cdef struct Layout:
    unsigned width  # bytes in an element: 1, 2, 4 or 8; 0 for plain bytes
    unsigned mantissa  # bits, for floats; otherwise 0
    bint swapped  # big-endian
    bint is_record  # the channels are known to be unlike each other
    size_t channels  # elements in a pixel, a record or a short row
    size_t row  # elements from one to the one above it; 0 if there is none
