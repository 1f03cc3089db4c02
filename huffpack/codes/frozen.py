"""The read-only mappings that a code hands out."""

import math
from typing import Any, NoReturn

from huffpack.info.counting.numbering import is_nan
from huffpack.loading import load_module


class FrozenDict(dict[Any, Any]):
    """A dict that refuses changes. Unlike a mapping proxy, it is taken by `bitarray.decode`, `json` and `pickle`."""

    __slots__ = ()

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a Code is immutable; dict(...) makes a copy of this mapping that can be changed")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __missing__(self, symbol: Any) -> Any:
        if is_nan(symbol) and math.nan in self:
            return self[math.nan]
        raise KeyError(symbol)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_module("huffpack").Code._unpickle_mapping, (dict(self),)
