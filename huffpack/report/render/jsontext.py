"""JSON that every parser accepts."""

import math
from typing import Any


def json_line(value: Any) -> str:
    """`value` on one line of ASCII. JSON has no infinity, so an infinite figure is null."""
    import json  # late, since a report in a terminal does not need it

    return json.dumps(_finite(value), allow_nan=False)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
