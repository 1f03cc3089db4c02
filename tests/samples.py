"""Seeded data for tests and benchmarks."""

import functools

import numpy as np

LETTERS = "etaoinshrdlcumwfgypbvkjxqz"


def zipf(kinds, size, seed=0, exponent=1.0):
    """`size` integers below `kinds`, whose frequencies fall as a power of their rank."""
    weights = 1 / np.arange(1, kinds + 1) ** exponent
    return np.random.default_rng(seed).choice(kinds, size, p=weights / weights.sum())


@functools.lru_cache(maxsize=32)
def _words(seed):
    rng = np.random.default_rng(seed)
    letters = "".join(LETTERS[i] for i in zipf(len(LETTERS), 50_000, seed, 0.8))
    words = [letters[10 * i : 10 * i + length] for i, length in enumerate(rng.integers(2, 9, 5000))]
    words[20::40] = [word.capitalize() for word in words[20::40]]
    words[10::25] = [word + ",.;?"[i % 4] + "\n" * (i % 2) for i, word in enumerate(words[10::25])]
    return words


@functools.lru_cache(maxsize=32)
def prose(size, seed=0):
    """`size` bytes of made-up words, with roughly the letter and word frequencies of English."""
    words = _words(seed)
    return " ".join([words[i] for i in zipf(len(words), size // 3 + 1, seed).tolist()]).encode()[:size]


def noise(size, seed=0):
    return np.random.default_rng(seed).bytes(size)


def skewed(size, seed=0):
    """Bytes of every value, some far commoner than others."""
    return np.random.default_rng(seed).permutation(256).astype(np.uint8)[zipf(256, size, seed, 1.2)].tobytes()


def mask(size, density=0.01, seed=0):
    return (np.random.default_rng(seed).random(size) < density).tobytes()


def log_lines(count, seed=0):
    """Lines of a made-up web server's log, as bytes."""
    rng, words = np.random.default_rng(seed), prose(2000).decode().split()
    events = [
        "INFO http.server: GET /api/v2/{word}/{number} answered 200 in {small} ms",
        "INFO storage.cache: entry {word} of {number} bytes was evicted to make room",
        "WARN auth.session: the token of user {word} from 10.0.{small}.7 has expired",
        "ERROR db.pool: no connection was free after {number} ms; {small} requests are waiting",
    ]
    columns = zipf(len(events), count, seed), zipf(len(words), count, seed + 1), *rng.integers(0, 9999, (2, count))
    return [
        f"2024-05-17 09:{time // 60 % 60:02}:{time % 60:02} ".encode()
        + events[event].format(word=words[word], number=number, small=number % 97).encode()
        for event, word, number, time in zip(*(column.tolist() for column in columns), strict=True)
    ]
