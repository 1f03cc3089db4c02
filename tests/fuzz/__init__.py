"""Fuzz targets, one a module. `tests/fuzz/run TARGET` fuzzes one; test_targets.py keeps them all working.

A target has `seeds()`, which yields inputs to start from, and `check(data)`, which raises if huffpack mishandles
`data`. A target for text has `TOKENS`, for the mutator to insert. `MAX_SIZE` is the longest input worth trying.
"""

TARGETS = (
    "arpa",
    "array_headers",
    "bitstreams",
    "blocks",
    "code_json",
    "columns",
    "deltas",
    "elements",
    "encoders",
    "frames",
    "matches",
    "messages",
    "recovery",
    "tensor_headers",
    "weights",
    "zip_directories",
)
