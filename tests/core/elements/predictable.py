"""Arrays that prediction suits, and lists of its methods written by hand."""

import numpy as np

from tests.core.elements.payloads import Part, chain, field, little, plain


def picture(shape, dtype="u1", *, size=100, noise=1.0, middle=None):
    """Waves with a sharp edge and noise. Its last axis may be channels, which then share most of the noise."""
    rng = np.random.default_rng(0)
    axes = np.ogrid[tuple(map(slice, shape))]
    waves = np.sin(sum(axis / (19 + 8 * k) for k, axis in enumerate(axes))) * 0.7 + 0.2 * (axes[0] > axes[1] // 2)
    shared = rng.normal(0, noise, (*shape[:-1], 1) if shape[-1] <= 16 else shape[-2:])
    values = size * waves + 6 * shared * (waves > 0) + rng.normal(0, noise / 2, shape)
    return np.round(values + (1.25 * size if middle is None else middle)).astype(dtype)


def sound(n, channels=(), dtype="i2", *, size=1000):
    """Tones that swell and fade, over a little noise. Each channel is a mix of the same two."""
    rng = np.random.default_rng(0)
    time = np.arange(n)
    tones = np.stack([np.sin(time * 0.9) + np.sin(time * 0.31), np.sin(time * 0.57)], 1)
    sources = (tones + rng.normal(0, 0.02, tones.shape)) * (1.1 + np.sin(time / 900))[:, None]
    return np.round(sources @ rng.uniform(0.3, 1, (2, *channels)) * size / 6).astype("i8").astype(dtype)


# Each with the methods that level 3 starts it with.
PREDICTABLE = {
    "grey": (lambda: picture((70, 67)), "image"),
    "wide": (lambda: picture((20, 300), "u2", size=9000, noise=40), "image"),
    "colour": (lambda: picture((40, 50, 3)), "image"),
    "with-alpha": (lambda: picture((33, 65, 4), ">u2", size=2000, noise=9), "image"),
    "volume": (lambda: picture((5, 32, 70), noise=2), "image"),
    "heights": (lambda: picture((65, 80), "i2", size=3000, noise=30, middle=0), "value_range image"),
    "deep": (lambda: picture((64, 140), "u4", size=1e6, noise=3e3), "image"),
    "long-integers": (lambda: picture((64, 70), "i8", middle=-(2**40)), "value_range image"),
    "mono": (lambda: sound(5001), "differences signal"),
    "bytes": (lambda: sound(4000, dtype="i1", size=100), "differences signal"),
    "stereo": (lambda: sound(3000, [2]), "differences channels signal"),
    "leads": (lambda: sound(700, [12]), "differences channels signal"),
    "24-bits": (lambda: sound(4000, dtype="i4", size=4e6) << 8, "value_range differences signal"),
    "spikes": (lambda: sound(6000, dtype="i4") + (np.arange(6000, dtype="i4") % 997 == 0) * np.int32(1 << 20), ""),
}


def constant(byte):
    return chain(field(1), field(byte))


def residuals(cells, padding, *, guide=(3, 0, 0), shares=(), symbol=0, escapes=(), quiet=None):
    """The same symbol for all cells. Those that are not padding have class 1, or else `quiet` of them have."""
    quiet = cells - padding if quiet is None else quiet
    sizes = [padding, quiet, *[0] * (guide[0] - 3)]
    parts = [chain(size_field(size), constant(symbol) if size else Part()) for size in sizes]
    listed = chain(field(len(escapes), 3), plain(escapes, 4), Part(b"", little(escapes, 4)))
    last = constant(symbol) if padding + quiet < cells else Part()
    return chain(*map(field, [*guide, *shares]), listed, *parts, last, Part(b"", bytes([symbol]) * cells))


def size_field(size):
    return chain(field(size & 127 | 128), size_field(size >> 7)) if size > 127 else field(size)


def black_image(n=64, *, channels=1, layer=None, columns=8, top=9, fraction=0, width=2, cells=4096, **options):
    head = [field(8), field(channels), field(n if layer is None else layer, 3), field(columns, 3), field(top, width)]
    rest = residuals(cells, cells - n, **{"shares": (8, 4, 4)} | options)
    return chain(*head, field(fraction), field(0, 48), rest)


def silence(n=1024, *, order=0, fraction=0, sharing=5, spans=1, **options):
    codes = chain(constant(0), Part(b"", bytes(order * spans * (32 >> sharing)))) if order else Part()
    cells = -(-n // 32) * 32
    return chain(
        *map(field, [9, order, fraction, sharing]), field(spans, 2), codes, residuals(cells, cells - n, **options)
    )


def mixed(count, weights, rest):
    return chain(field(10), field(count), *(field(weight % 65536, 2) for weight in weights), rest)


def ranged(shift, base, rest, width=2):
    return chain(field(11), field(shift), field(base, width), rest)


# Lists of 2-byte elements.
UNUSUAL = {
    "black": (black_image(), [0] * 64),
    "silence": (silence(order=32, guide=(64, 23, 7)), [0] * 1024),
    "ragged-rows": (silence(993, symbol=2, quiet=32), [1] * 993),
    "half-of-a-channel": (mixed(2, [-128], plain([5, 0xFFFB, 1, 1])), [5, 0xFFFF, 0xFFFB, 4]),
    "range-that-wraps": (ranged(14, 0x8001, plain([0, 3])), [0x8001, 0x4001]),
}

# Each comes with the content that a decoder would find if it overlooked the rule.
FORGED = {
    "no-channels": (black_image(channels=0), [0] * 64),
    "ragged-channels": (black_image(channels=2), [0] * 64),
    "empty-layer": (black_image(layer=0), [0] * 64),
    "long-layer": (black_image(layer=65), [0] * 64),
    "no-columns": (black_image(columns=0), [0] * 64),
    "long-row": (black_image(columns=65), [0] * 64),
    "image-fraction": (black_image(fraction=16), [0] * 64),
    "much-padding": (black_image(96, columns=1, cells=8320), [0] * 96),
    "shares": (black_image(shares=(8, 8, 1)), [0] * 64),
    "short-signal": (silence(992), [0] * 992),
    "order": (silence(order=33), [0] * 1024),
    "signal-fraction": (silence(fraction=16), [0] * 1024),
    "sharing": (silence(sharing=6), [0] * 1024),
    "no-spans": (silence(spans=0), [0] * 1024),
    "short-spans": (silence(spans=2), [0] * 1024),
    "two-classes": (silence(guide=(2, 0, 0)), [0] * 1024),
    "65-classes": (silence(guide=(65, 0, 0)), [0] * 1024),
    "most-shift": (silence(guide=(3, 24, 0)), [0] * 1024),
    "inertia": (silence(guide=(3, 0, 8)), [0] * 1024),
    "short-part": (silence(quiet=1023), [0] * 1024),
    "long-part": (silence(quiet=1025), [0] * 1024),
    "spare-escape": (silence(escapes=[0]), [0] * 1024),
    "missing-escapes": (silence(symbol=255, quiet=32), [0xFF80] * 1024),
    "one-channel": (mixed(1, [], plain([1, 2])), [1, 2]),
    "17-channels": (mixed(17, [0] * 136, plain([0] * 17)), [0] * 17),
    "ragged-mix": (mixed(2, [0], plain([1, 2, 0])), [1, 2, 0]),
    "long-shift": (ranged(16, 0, plain([0])), [0]),
    "lost-bit": (ranged(15, 0, plain([2])), [0]),
}
