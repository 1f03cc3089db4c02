"""Imports that wait until they are needed: a package's own names, and optional dependencies."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType


def load_module(name: str) -> ModuleType:
    """importlib.import_module, without the time that it takes to import importlib."""
    __import__(name)
    return sys.modules[name]


def lazy_names(package: str, names: dict[str, str]) -> tuple[Callable[[str], object], list[str]]:
    """A package's `__getattr__` and `__all__`, from the public names, separated by spaces, of modules of huffpack.

    A module with no names is public itself, but is left out of `__all__`, since it may need an extra.
    """
    module_of = {name: module for module, own in names.items() for name in own.split()}

    def find(name: str) -> object:
        if names.get(name) == "":
            return load_module(f"huffpack.{name}")
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = vars(sys.modules[package])[name] = getattr(load_module(f"huffpack.{module_of[name]}"), name)
        return value

    return find, sorted(module_of)


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise an ImportError that names the extra which installs it."""
    try:
        return load_module(module)
    except ModuleNotFoundError as error:
        message = f"this needs {module.partition('.')[0]}: install huffpack with its extra, huffpack[{extra}]"
        raise ModuleNotFoundError(message, name=error.name) from error
