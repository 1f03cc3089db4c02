"""The methods that predict, section by section from docs/format-prediction.md."""

from tests.reference.reader import require
from tests.reference.streams import GuidedStream, read_stream

LANES = 32


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def scaled(value, bits):
    return value + (1 << bits) // 2 >> bits


def inner_list(reader, n, width, within):
    from tests.reference.elements import read_list  # which imports this module

    return read_list(reader, n, width, within)


def field(reader, size=1):
    return reader.integer(size, described=True)


def read_weights(reader, count):
    return [signed(field(reader, 2), 16) for _ in range(count)]


class Grid:
    def __init__(self, n, m, columns, skew):
        self.n, self.m, self.columns, self.skew = n, m, columns, skew
        self.layers = -(-n // m)
        self.pitch = max(columns + 1, 66) if skew else columns
        self.steps = -(-m // (LANES * columns)) * self.pitch + 31 * skew
        require(self.pitch >= 32, "the pitch is at least 32")
        require(self.layers * (self.steps + 64) * LANES <= min(3 * n + 8192, 1 << 21), "a grid has little padding")

    def cells(self):
        """The step of each cell, and its (layer, row, column), or None for padding."""
        for layer in range(self.layers):
            for step in range(self.steps):
                for lane in range(LANES):
                    turn, column = divmod(step - self.skew * lane, self.pitch)
                    row = LANES * turn + lane
                    index = row * self.columns + column
                    is_element = turn >= 0 and column < self.columns and index < min(self.m, self.n - layer * self.m)
                    yield step, (layer, row, column) if is_element else None


def expectation(activity, place, shares):
    layer, row, column = place
    left, above, above_right, before = shares
    if layer == 0:
        left, above, before = left + before // 2, above + before - before // 2, 0
    return (
        left * activity.get((layer, row, column - 1), 0)
        + above * activity.get((layer, row - 1, column), 0)
        + above_right * activity.get((layer, row - 1, column + 1), 0)
        + before * activity.get((layer - 1, row, column), 0)
    ) // 16


def read_symbols(reader, grid, classes, most_shift, inertia, shares):
    """The place, the symbol and the shift of each cell."""
    stream, activity, found = GuidedStream(reader, grid.layers * grid.steps * LANES, classes), {}, []
    for step, place in grid.cells():
        if place is None:
            found.append((None, stream.take(0), 0))
            continue
        expected = expectation(activity, place, shares)
        length = (expected + 4).bit_length()
        grade = 2 * (length - 3) + (expected + 4 >> length - 2 & 1)
        shift = min(max(grade + 3 - classes, 0) // 2, most_shift)
        symbol = stream.take(min(grade + 1 - 2 * shift, classes - 1))
        seen = 16 * min(symbol << shift, 1 << 23)
        activity[place] = expected + (seen - expected >> min(inertia, (step + 1).bit_length() - 1))
        found.append((place, symbol, shift))
    reader.description += bytes(symbol for _, symbol, _ in found)
    return found


def read_low_bits(reader, shifts):
    lows = [0] * len(shifts)
    for plane in range((max(shifts) + 7) // 8):
        widths = [min(max(shift - 8 * plane, 0), 8) for shift in shifts]
        stream = GuidedStream(reader, len(shifts), max(widths) + 1)
        content = bytes(stream.take(width) for width in widths)
        reader.description += content
        lows = [low + (byte << 8 * plane) for low, byte in zip(lows, content, strict=True)]
    return lows


def read_residuals(reader, grid, width, within):
    """The residual of each element, by its place, in the order of the cells."""
    classes, most_shift, inertia = field(reader), field(reader), field(reader)
    shares = [field(reader) for _ in range(3)] if grid.skew else [16, 0, 0]
    require(3 <= classes <= 64 and most_shift <= 23 and inertia <= 7 and sum(shares) <= 16, "the guide is in range")
    e = field(reader, 3)
    require(4 * e <= grid.n * width, "the escapes are no longer than the list")
    escapes = inner_list(reader, e, 4, within)
    reader.description += b"".join(escape.to_bytes(4, "little") for escape in escapes)
    found = read_symbols(reader, grid, classes, most_shift, inertia, [*shares, 16 - sum(shares)])
    lows = read_low_bits(reader, [shift for _, _, shift in found])
    require(e == sum(symbol == 255 for _, symbol, _ in found), "there is an escape for every symbol 255")
    residuals, escapes = {}, iter(escapes)
    for (place, symbol, shift), low in zip(found, lows, strict=True):
        z = ((symbol + (next(escapes) if symbol == 255 else 0) << shift) + low) % (1 << 32)
        if place:
            residuals[place] = -(z + 1) // 2 if z % 2 else z // 2
    return residuals


OWN = [(0, -1), (1, 0), (1, -1), (1, 1), (0, -2), (2, 0), (1, -2), (2, 1)]
NEARER = [(0, -1), (1, 0), (1, -1), (1, 1), (0, -2), (2, 0), (0, 1)]
FURTHER = NEARER[:3]


def direction(at):
    along = sum(abs(signed(at(0, up, right) - at(0, up, right - 1), 32)) for up, right in [(0, -1), (1, 0), (1, 1)])
    down = sum(abs(signed(at(0, up, right) - at(0, up + 1, right), 32)) for up, right in [(0, -1), (1, 0), (1, 1)])
    if signed(along, 32) > signed(2 * down + 4, 32):
        return 1
    return 2 if signed(down, 32) > signed(2 * along + 4, 32) else 0


def predict_pixel(pixels, place, columns, weights, fraction):
    layer, row, column = place

    def at(back, up, right):
        return pixels.get((layer - back, row - up, column + right), 0)

    def median(back):
        left, above, corner = at(back, 0, -1), at(back, 1, 0), at(back, 1, -1)
        return sorted([left, above, left + above - corner])[1]

    own = median(0)
    if layer == 0:
        weights = weights[8 * direction(at) :]
    features = [at(0, *step) - own for step in OWN]
    for back, steps in [(1, NEARER), (2, FURTHER)][:layer]:
        features += [value - at(back, 0, 0) for value in (median(back), *(at(back, *step) for step in steps))]
    if row >= 2 and 2 <= column < columns - 1:
        total = sum(weight * feature for weight, feature in zip(weights, features, strict=False))
    else:
        total = weights[-1] * features[8] if layer else 0
    return signed(own + (signed(total + (1 << fraction) // 2, 32) >> fraction), 32)


def image(reader, n, width, within):
    require(width <= 4, "the method is for at most 4 bytes")
    k, m, columns, top, fraction = (field(reader, size) for size in (1, 3, 3, width, 1))
    require(1 <= k <= 16 and 1 <= columns <= m <= n and (k == 1 or k * m == n), "the layers make up the list")
    require(top < 1 << 31 and fraction <= 15, "the top and the fraction are in range")
    grid = Grid(n, m, columns, 2)
    sets = [read_weights(reader, (24, 17, 21)[min(i, 2)]) for i in range(k if k > 1 else min(grid.layers, 3))]
    pixels, result = {}, [0] * n
    for place, residual in read_residuals(reader, grid, width, within).items():
        layer, row, column = place
        guess = predict_pixel(pixels, place, columns, sets[min(layer, len(sets) - 1)], fraction)
        pixels[place] = signed(min(max(guess, 0), top) + residual, 32)
        i = row * columns + column
        result[i * k + layer if k > 1 else layer * m + i] = pixels[place] % (1 << 8 * width)
    return result


def weights_of(codes, fraction):
    weights = []
    for code in codes:
        k = signed(code, 8) * (256 - abs(signed(code, 8)))
        weights = [a - scaled(k * b, 14) for a, b in zip(weights, weights[::-1], strict=True)] + [16 * k]
    return [scaled(weight, 18 - fraction) for weight in weights]


def signal(reader, n, width, within):
    require(width <= 4, "the method is for at most 4 bytes")
    grid = Grid(n, n, -(-n // LANES), 0)
    order, fraction, sharing, spans = (field(reader, size) for size in (1, 1, 1, 2))
    require(order <= 32 and fraction <= 15 and sharing <= 5, "the predictors are in range")
    require(1 <= spans <= max(grid.columns // 256, 1), "spans are long")
    groups = LANES >> sharing
    codes = read_stream(reader, order * spans * groups)
    reader.description += codes
    predictors = [weights_of(codes[i :: spans * groups], fraction) for i in range(spans * groups)]
    span_of = [s for s in range(spans) for _ in range(s * grid.columns // spans, (s + 1) * grid.columns // spans)]
    rows = [[] for _ in range(LANES)]
    for (_, row, column), residual in read_residuals(reader, grid, width, within).items():
        weights = predictors[span_of[column] * groups + (row >> sharing)]
        total = sum(weight * value for weight, value in zip(weights, reversed(rows[row]), strict=False))
        rows[row].append(signed((signed(total + (1 << fraction) // 2, 32) >> fraction) + residual, 32))
    return [value % (1 << 8 * width) for row in rows for value in row]


def channels(reader, n, width, within):
    require(width <= 4, "the method is for at most 4 bytes")
    k = field(reader)
    require(2 <= k <= 16 and n % k == 0, "2 to 16 channels divide the list")
    weights = [read_weights(reader, c) for c in range(k)]
    rest, result = inner_list(reader, n, width, within), []
    for i in range(n):
        instant, c = divmod(i, k)
        total = sum(weight * signed(x, 8 * width) for weight, x in zip(weights[c], result[i - c :], strict=True))
        result.append((rest[c * (n // k) + instant] + (signed(total + 128, 32) >> 8)) % (1 << 8 * width))
    return result


def value_range(reader, n, width, within):
    shift, base = field(reader), field(reader, width)
    require(shift < 8 * width, "the shift lies within an element")
    offsets = inner_list(reader, n, min(width, 4), within)
    require(max(offsets) << shift < 1 << 8 * width, "the shift loses no bit")
    return [(base + (offset << shift)) % (1 << 8 * width) for offset in offsets]
