"""Fuzz targets, one a module. `tests/fuzz/run TARGET` fuzzes one; test_targets.py keeps them all working.

A target has `seeds()`, which yields inputs to start from, and `check(data)`, which raises if huffpack mishandles
`data`. It may have `TOKENS`, byte strings for the mutator to insert, and `MAX_SIZE`, the longest input worth trying.
"""

TARGETS = (
    "arpa",
    "array_headers",
    "bitstreams",
    "blocks",
    "code_json",
    "encoders",
    "frames",
    "tensor_headers",
    "weights",
)
