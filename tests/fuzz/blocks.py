"""The decoders of streams and of contexts. An input is a payload, with its size."""

import random

from huffpack import compress
from tests.core.streams.chunks import new_tree, random_symbols, random_tree
from tests.fuzz.payloads import as_input, blocks_of, check_payload, frozen_archives, read_input
from tests.fuzz.support import Choices
from tests.reference.forge import frame
from tests.reference.frames import CONTEXTS, STREAM
from tests.samples import mask, prose

MAX_SIZE = 5000
TYPES = (STREAM, CONTEXTS)


def seeds():
    archives = frozen_archives()
    archives += [compress(data, order=order) for data in (prose(900), mask(9000)) for order in (0, 1)]
    rng = random.Random(0)
    for tree in [random_tree(rng) for _ in range(20)]:
        archives.append(frame(new_tree(tree, random_symbols(rng, tree, rng.randrange(1, 200))).draft()))
    for options, block_type in enumerate(TYPES):
        yield from (as_input(*block, options) for block in blocks_of(archives, block_type) if len(block[1]) < MAX_SIZE)


def check(data):
    if choices := Choices(data):
        options = choices.integer()
        check_payload(data, TYPES[options & 1], *read_input(options, choices))
