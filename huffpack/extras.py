"""Optional dependencies."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise an ImportError that names the extra which installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        message = f"this needs {module.partition('.')[0]}: install huffpack with its extra, huffpack[{extra}]"
        raise ModuleNotFoundError(message, name=error.name) from error
