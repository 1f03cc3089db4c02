"""Arrays of the kinds that people store, each with the methods that should code it, outermost first."""

import ml_dtypes
import numpy as np

from tests.samples import zipf


def rng():
    return np.random.default_rng(0)


def weights(n, dtype):
    return (rng().standard_normal(n) / 50).astype(dtype)


def walk(n, step):
    return rng().normal(0, step, n).cumsum()


def image(n, channels=()):
    """Rows of 40 or more pixels, which the gradient predicts to within about one level."""
    width = max(40, int(n**0.5) // 8 * 8 + 3)
    shape = (max(1, n // width), width, *channels)
    stripes = rng().integers(0, 200, (1, *shape[1:])) + rng().integers(0, 200, (shape[0], 1, *channels))[::-1]
    return stripes + rng().integers(0, 2, shape)


def with_outliers(array, value):
    array[::97] = value
    return array


def tokens(n):
    kinds = max(2, min(n // 4, 30_000))
    return rng().permutation(2 * kinds)[zipf(kinds, n, exponent=1.1)] * 3


def records(n):
    array = np.zeros(n, [("time", "<i4"), ("value", "<f4"), ("kind", "<u4")])
    array["time"], array["value"], array["kind"] = np.arange(n) * 60, weights(n, "f4"), zipf(5, n)
    return array


def decimal_table(n):
    return np.stack([np.round(walk(n // 3, 1) + 50, places) for places in (0, 3, 1)], axis=1)


def decimal_records(n):
    array = np.zeros(max(n // 4, 1), [("kind", "u1"), ("price", "<f8"), ("weight", "<f4")])
    array["price"], array["weight"] = np.round(50 + walk(len(array), 1), 2), np.round(walk(len(array), 3), 1)
    return array


KINDS = {
    "bfloat16": (lambda n: weights(n, ml_dtypes.bfloat16), "window"),
    "float16": (lambda n: weights(n, "f2"), "window"),
    "float32": (lambda n: weights(n, "f4"), "window"),
    "float64": (lambda n: weights(n, ">f8"), "window"),
    "widened": (lambda n: weights(n, ml_dtypes.bfloat16).astype("f4"), "window"),
    "escapes": (lambda n: with_outliers(rng().normal(0, 9, n).astype("i4"), 1 << 29), "window"),
    "float-escapes": (lambda n: with_outliers(weights(n, "f4"), np.inf), "window"),
    "float8": (lambda n: (weights(n, "f4") * 99).astype(ml_dtypes.float8_e4m3fn), "plain_bytes"),
    "mask": (lambda n: rng().random(n) < 0.01, "plain_bytes"),
    "signal": (lambda n: walk(n, 900).astype("i8"), "differences window"),
    "image": (lambda n: image(n).astype("u2"), "differences differences window"),
    "colours": (lambda n: image(n // 3, (3,)).astype("u1"), "differences differences plain_bytes"),
    "records": (records, "columns differences"),
    "table": (lambda n: rng().normal([0, 1e3, 1e6], 9, (n // 3, 3)).astype("i4"), "columns window"),
    "sparse": (lambda n: np.where(rng().random(n) < 0.05, weights(n, "f4")[::-1], 0), "exceptions"),
    "categories": (lambda n: rng().integers(1 << 63, size=9)[zipf(9, n)], "lookup"),
    "float-categories": (lambda n: np.log(np.round(40 + np.sin(np.arange(n) / 50) * min(n / 200, 30), 1)), "lookup"),
    "decimals": (lambda n: np.round(20 + np.sin(np.arange(n) / 50) * min(n / 200, 30), 1), "decimals differences"),
    "single-decimals": (lambda n: with_outliers(np.round(walk(n, 1), 2).astype(">f4"), np.nan), "decimals"),
    "widened-decimals": (lambda n: np.round(walk(n, 1), 2).astype("f4").astype("f8"), "decimals"),
    "long-decimals": (lambda n: np.round(1.7e9 + walk(n, 1), 3), "decimals differences"),
    "inexact-decimals": (lambda n: np.round(walk(n, 9), 2) + 273.15, "decimals differences"),
    "decimal-table": (decimal_table, "fields decimals"),
    "decimal-records": (decimal_records, "fields"),
    "tokens": (lambda n: (tokens(n) // 3).astype("u2") * np.uint16(1 if n > 9000 else 5), "words"),
    "wide-tokens": (lambda n: tokens(n) - 100, "words"),
}
