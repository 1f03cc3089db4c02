"""Numbers are found in plain bytes, wherever they lie, and every way to compress gives the same bytes."""

import io

import ml_dtypes
import numpy as np
import pytest

import huffpack
from huffpack import compress, compress_array, decompress
from huffpack.core.detection.parts import parts_of
from tests import reference
from tests.compression.arrays.kinds import records, rng, tokens, walk, weights
from tests.samples import noise, prose, skewed
from tests.support import guarded


def relief(rows, columns, *channels):
    """Hills, which are as smooth from north to south as from west to east."""
    spectrum = np.fft.rfft2(rng().normal(size=(*channels, rows, columns)))
    distance = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(columns)) + 0.01
    hills = np.fft.irfft2(spectrum / distance**1.7, (rows, columns))
    return np.moveaxis(hills / np.abs(hills).max(), (-2, -1), (0, 1))


def quantised(blocks):
    """As GGUF's Q8_0: a scale, and 32 weights of a byte each."""
    values = weights(32 * blocks, "f4").reshape(blocks, 32)
    table = np.zeros(blocks, [("scale", "<f2"), ("weights", "i1", 32)])
    table["scale"] = np.abs(values).max(1) / 127
    table["weights"] = np.round(values * 127 / np.abs(values).max(1, keepdims=True))
    return table


ARRAYS = {
    "bfloat16": weights(200_000, ml_dtypes.bfloat16),
    "float16": weights(200_000, "f2"),
    "float32": weights(100_000, "f4"),
    "big-endian float32": weights(100_000, ">f4"),
    "float64": weights(50_000, "f8"),
    "widened": weights(100_000, ml_dtypes.bfloat16).astype("f4"),
    "sparse": np.where(rng().random(100_000) < 0.1, weights(100_000, "f4")[::-1], 0),
    "signal": walk(100_000, 900).astype("i4"),
    "big-endian signal": walk(100_000, 900).astype(">i4"),
    "stereo": walk(200_000, 30).reshape(2, -1).T.astype("i2", order="C"),
    "heights": (relief(300, 701) * 8000).astype("i2"),
    "big-endian heights": (relief(300, 701) * 900).astype(">i2"),
    "long rows": relief(60, 4000).astype("f4"),
    "grey": (relief(400, 517) * 127 + 128).astype("u1"),
    "colours": (relief(200, 333, 3) * 127 + 128).astype("u1", order="C"),
    "tokens": (tokens(200_000) // 3).astype("u2"),
    "wide tokens": tokens(100_000),
    "hashes": rng().integers(1 << 63, size=9)[rng().integers(0, 9, 50_000)],
    "records": records(30_000),
}


@pytest.mark.parametrize("offset", [0, 1, 3, 6])
@pytest.mark.parametrize("name", ARRAYS)
def test_bare_bytes_are_about_as_small_as_their_array(name, offset):
    data = noise(offset) + ARRAYS[name].tobytes() + b"end"
    archive = compress(data)
    assert decompress(archive) == data
    assert len(archive) < 1.06 * len(compress_array(ARRAYS[name]))


@pytest.mark.parametrize("name", ["heights", "big-endian heights", "long rows", "grey", "colours"])
def test_rows_and_channels_are_found(name):
    array = ARRAYS[name]
    ((layout, lead),) = [(part["layout"], part["lead"]) for part in parts_of(b"abc" + array.tobytes())]
    assert (layout["width"], layout["row"], layout["channels"]) == (array.itemsize, array[0].size, array[0, 0].size)
    assert lead == 3 % array.itemsize


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i4"])
def test_long_runs_of_one_number_take_next_to_nothing(dtype):
    for array in np.full(300_000, 273.15), np.repeat(rng().normal(300, 9, 100), 3000):
        assert len(compress(b"odd" + array.astype(dtype).tobytes())) < 2500


def test_text_and_noise_are_plain():
    for data in prose(600_000), "Съешь же ещё этих булок, да выпей чаю. ".encode() * 9000, noise(600_000), bytes(9000):
        assert [part["layout"]["width"] for part in parts_of(data, level=3)] == [0]


PIECES = [prose(70_001), ARRAYS["float32"], prose(53), ARRAYS["float32"][::-1], ARRAYS["bfloat16"], ARRAYS["signal"]]
MIXED = b"".join(piece if isinstance(piece, bytes) else piece.tobytes() for piece in PIECES)


def test_a_mixed_file_is_cut_where_its_kind_changes():
    apart = sum(len(compress(piece) if isinstance(piece, bytes) else compress_array(piece)) for piece in PIECES)
    assert len(compress(MIXED)) < 1.005 * apart


@pytest.mark.parametrize(("level", "order"), [(0, 0), (0, 1), (3, 0), (1, 2)])
def test_every_way_to_compress_gives_the_same_bytes(level, order, kernel):
    options, data = {"level": level, "order": order}, MIXED * 2
    archive, written, copied = compress(data, threads=1, **options), io.BytesIO(), io.BytesIO()
    with huffpack.open(written, "wb", **options) as file:
        for start in range(0, len(data), 77_777):
            file.write(data[start : start + 77_777])
    huffpack.compress_file(io.BytesIO(data), copied, **options)
    assert archive == written.getvalue() == copied.getvalue() == compress(bytearray(data), threads=3, **options)
    assert decompress(archive) == data


def test_odd_bytes_follow_the_format():
    data = b"odd" + weights(3000, ">f4").tobytes() + b"ly"
    archive = compress(data)
    assert len(archive) < 0.86 * len(data)
    assert reference.decompress(archive) == data


def test_a_level_finds_quantised_blocks():
    data = b"GGUF3" + quantised(30_000).tobytes()
    assert [(part["layout"]["channels"], part["layout"]["is_record"]) for part in parts_of(data, level=1)] == [
        (34, True)
    ]
    assert len(compress(data, level=1)) < 0.985 * len(compress(data))


@pytest.mark.parametrize("lead", [0, 1, 8, 33])
def test_quantised_blocks_cost_what_their_scales_and_weights_do_apart(lead):
    table = quantised(30_000)
    apart = len(compress_array(table["scale"])) + len(compress_array(table["weights"].ravel()))
    data = noise(lead) + table.tobytes()
    archive = compress(data, level=1)
    assert len(archive) < 1.004 * apart
    assert decompress(archive) == data


def test_quantised_blocks_are_followed_past_a_small_tensor():
    table = quantised(30_000)
    first, second = table[:14_000].tobytes(), table[14_000:].tobytes()
    data = first + weights(50, "f4").tobytes() + second
    archive = compress(data, level=1)
    assert len(archive) < 1.002 * (len(compress(first, level=1)) + len(compress(second, level=1)))
    assert reference.decompress(archive) == decompress(archive) == data


def test_a_counter_among_noisy_columns_keeps_its_own_list():
    table = np.frombuffer(noise(20 * 4000), [("count", "u1"), ("key", "u1", 19)]).copy()
    table["count"] = np.arange(len(table))
    assert len(compress_array(table)) < 0.97 * table.nbytes


def test_wide_characters_are_not_taken_for_floats():
    strings = rng().integers(10**8, size=25_000).astype("<U9")
    assert [(part["lead"], part["layout"]["mantissa"]) for part in parts_of(strings.tobytes())] == [(0, 0)]
    assert len(compress(strings.tobytes())) < 1.01 * len(compress_array(strings))


@pytest.mark.parametrize("level", [1, 3, 9])
def test_a_level_chooses_between_numbers_and_matches_for_each_part(level):
    text, floats = prose(20_000) * 20, ARRAYS["float32"].tobytes()
    assert len(compress(text + floats, level=level)) < len(compress(text[:20_000])) + 1.01 * len(compress(floats))
    assert len(compress(floats + text[:3001] + floats, level=level)) < 1.2 * len(compress(floats))
    assert len(compress_array(np.tile(weights(5003, "f8"), 40), level=level)) < 2 * 8 * 5003


@pytest.mark.parametrize("name", ARRAYS)
def test_a_level_or_an_order_is_never_notably_larger(name):
    data = prose(999) + ARRAYS[name].tobytes()
    sizes = [len(compress(data, order=order)) for order in (0, 1, 2)]
    assert sizes == sorted(sizes, reverse=True)
    assert all(len(compress(data, level=level)) <= 1.005 * sizes[0] for level in (1, 3))


def test_every_short_length_comes_back(guarded_pieces):
    for data in guarded_pieces:
        for level in 0, 1:
            archive = compress(data, level=level)
            assert len(archive) <= len(data) + 24
            assert decompress(archive) == bytes(data)


@pytest.fixture
def guarded_pieces():
    """Up against unreadable memory, so that a sample from outside them crashes."""
    lengths = [*range(505, 540), *range(540, 9000, 211), 16_390, 70_001]
    return (guarded(array.tobytes()[length % 7 :][:length]) for array in ARRAYS.values() for length in lengths)


@pytest.mark.parametrize("level", [0, 3])
def test_faint_strides_and_nearly_empty_rows_stay_plain(level):
    rng = np.random.default_rng(0)
    code = np.frombuffer(skewed(1 << 19), np.uint8).copy()
    code[::16][rng.random(len(code) // 16) < 0.6] = 0x55  # as where functions start
    fax = np.zeros((2000, 216), np.uint8)
    fax[:, 40:72] = rng.integers(0, 256, (500, 32)).repeat(4, axis=0)
    for data in code, fax:
        assert [part["layout"]["width"] for part in parts_of(data.tobytes(), 0, level)] == [0]


@pytest.mark.parametrize("dtype", ["u4", "u8"])
@pytest.mark.parametrize("distinct", [300, 3000])
def test_hashes_that_look_like_noise(dtype, distinct):
    hashes = np.frombuffer(noise(8 * distinct), dtype)[:distinct]
    np.save(file := io.BytesIO(), array := hashes[rng().integers(0, distinct, 100_000)])
    assert len(archive := compress(file.getvalue())) < 1.02 * len(compress_array(array))
    assert decompress(archive) == file.getvalue()


@pytest.mark.parametrize("offset", [0, 3])
@pytest.mark.parametrize(("dtype", "distinct"), [("u2", 300), ("u2", 3000), ("u4", 50), ("u8", 50), ("u8", 1000)])
def test_labels_of_any_width_and_phase(dtype, distinct, offset):
    array = np.frombuffer(noise(8 * distinct), dtype)[rng().integers(0, distinct, 100_000)]
    assert len(compress(noise(offset) + array.tobytes())) < 1.02 * len(compress_array(array))


def test_floats_are_found_in_a_program_but_its_short_tables_are_passed_over():
    table, code, floats = (np.arange(3000) * 24).tobytes(), skewed(100_000), weights(20_000, "f4").tobytes()
    assert [part["layout"]["width"] for part in parts_of(table + code + table + code)] == [0]
    assert [part["layout"]["width"] for part in parts_of(table + code + floats + code)] == [0, 4, 0]
