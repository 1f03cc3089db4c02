"""The methods that predict, section by section from docs/format-prediction.md."""

from itertools import product

from tests.reference.reader import choice, require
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
        require(self.layers * (self.steps + 64) * LANES <= 3 * n + 8192, "a grid has little padding")
        require(self.layers * (self.steps + 64) * LANES <= 1 << 21, "a grid has at most 2^21 cells")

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
    for plane in range(choice("planes of residuals", (max(shifts) + 7) // 8, range(4))):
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
    require(classes >= 3, "a guide has at least 3 classes")
    require(classes <= 64, "a guide has at most 64 classes")
    require(most_shift <= 23, "the most shift is at most 23")
    require(inertia <= 7, "the inertia is at most 7")
    require(sum(shares) <= 16, "the shares are at most 16")
    e = choice("escapes of residuals", field(reader, 3))
    require(4 * e <= grid.n * width, "the escapes are no longer than the list")
    escapes = inner_list(reader, e, 4, within)
    reader.description += b"".join(escape.to_bytes(4, "little") for escape in escapes)
    found = read_symbols(reader, grid, classes, most_shift, inertia, [*shares, 16 - sum(shares)])
    lows = read_low_bits(reader, [shift for _, _, shift in found])
    require(e == sum(symbol == 255 for _, symbol, _ in found), "there is an escape for every symbol 255")
    choice("escape at padding", any(symbol == 255 and not place for place, symbol, _ in found))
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
        weights = weights[8 * choice("direction", direction(at), range(3)) :]
    features = [at(0, *step) - own for step in OWN]
    for back, steps in [(1, NEARER), (2, FURTHER)][:layer]:
        features += [value - at(back, 0, 0) for value in (median(back), *(at(back, *step) for step in steps))]
    if row >= 2 and 2 <= column < columns - 1:
        total = sum(weight * feature for weight, feature in zip(weights, features, strict=False))
    else:
        total = weights[-1] * features[8] if layer else 0
    return signed(own + (signed(total + (1 << fraction) // 2, 32) >> fraction), 32)


def image(reader, n, width, within):
    k, m, columns, top, fraction = (field(reader, size) for size in (1, 3, 3, width, 1))
    require(k >= 1, "an image has a channel")
    require(k <= 16, "an image has at most 16 channels")
    require(columns >= 1, "a layer has a column")
    require(columns <= m, "a row lies within its layer")
    require(m <= n, "a layer lies within the list")
    require(k == 1 or k * m == n, "the channels make up the list")
    require(top < 1 << 31, "the top is below 2^31")
    require(fraction <= 15, "an image's fraction is at most 15")
    grid = Grid(n, m, columns, 2)
    choice("channels of an image, and layers", (k > 1, min(grid.layers, 4)), {*product((0, 1), (2, 3, 4)), (0, 1)})
    choice("short last layer", n % m)
    choice("short last row", m % columns)
    choice("row shorter than the pitch", columns < 65)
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
    grid = Grid(n, n, -(-n // LANES), 0)
    order, fraction, sharing, spans = (field(reader, size) for size in (1, 1, 1, 2))
    require(order <= 32, "the order is at most 32")
    require(fraction <= 15, "a signal's fraction is at most 15")
    require(sharing <= 5, "a group has at most 32 rows")
    require(spans >= 1, "there is a span")
    require(spans <= max(grid.columns // 256, 1), "spans are long")
    choice("several spans", spans > 1)
    choice("signal without a predictor", order == 0)
    groups = LANES >> choice("rows in a group", sharing, range(6))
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
    k = field(reader)
    require(k >= 2, "there are at least 2 channels")
    require(k <= 16, "there are at most 16 channels")
    require(n % k == 0, "the channels divide the list")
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
    choice("range with a shift", shift)
    offsets = inner_list(reader, n, min(width, 4), within)
    require(max(offsets) << shift < 1 << 8 * width, "the shift loses no bit")
    return [(base + (offset << shift)) % (1 << 8 * width) for offset in offsets]
