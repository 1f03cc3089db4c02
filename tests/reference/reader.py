"""Integers, runs of bits and CRC32C, as the opening of docs/format.md defines them."""


class FormatError(Exception):
    """The archive does something that the format does not allow."""


class NewerFormatError(FormatError):
    """The archive has a version or a block type from the future."""


def require(condition, rule):
    if not condition:
        raise FormatError(rule)


CHOICES = {}
"""For each choice that the format offers: the options that were met, and all that there are."""


def choice(name, option, options=None):
    """Notes which option the data takes, so that a test can hold the frozen samples to all. By default, yes or no."""
    if name not in CHOICES:
        CHOICES[name] = set(), {False, True} if options is None else set(options)
    CHOICES[name][0].add(bool(option) if options is None else option)
    return option


def _crc_of_byte(value):
    for _ in range(8):
        value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
    return value


_CRC_OF_BYTE = [_crc_of_byte(value) for value in range(256)]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ _CRC_OF_BYTE[crc & 255 ^ byte]
    return crc ^ 0xFFFFFFFF


def unpack(run, count, width):
    """The `count` fields of `width` bits in a run of bits, whose padding must be zero."""
    bits = "".join(f"{byte:08b}"[::-1] for byte in run)
    require("1" not in bits[count * width :], "a run is padded with zero bits")
    return [int("0" + bits[i * width : (i + 1) * width][::-1], 2) for i in range(count)]


class Reader:
    """Reads `data` from front to back, and gathers in `description` whatever is read with `described=True`."""

    def __init__(self, data):
        self.data = bytes(data)
        self.offset = 0
        self.description = bytearray()

    @property
    def remaining(self):
        return len(self.data) - self.offset

    def take(self, count, *, described=False):
        require(count <= self.remaining, "the data ends too early")
        taken = self.data[self.offset : self.offset + count]
        self.offset += count
        if described:
            self.description += taken
        return taken

    def integer(self, length, *, described=False):
        return int.from_bytes(self.take(length, described=described), "little")

    def fields(self, count, width, *, described=False):
        """A run of bits that holds `count` fields of `width` bits each."""
        return unpack(self.take((count * width + 7) // 8, described=described), count, width)
