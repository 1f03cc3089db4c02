"""The public names, their stubs, and the direction of imports."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

import huffpack
from huffpack.loading import require

PACKAGE = Path(huffpack.__file__).parent


@pytest.mark.parametrize("package", [huffpack, huffpack.report])
def test_every_public_name_loads_and_is_in_the_stub(package):
    stub = ast.parse(Path(package.__file__).with_suffix(".pyi").read_text())
    (listed,) = (ast.literal_eval(node.value) for node in stub.body if isinstance(node, ast.Assign))
    assert sorted(listed) == sorted(package.__all__)
    assert all(hasattr(package, name) for name in listed)
    assert not hasattr(package, "no_such_name")


def test_every_compiled_module_with_python_names_has_a_stub():
    sources = [
        path for path in PACKAGE.rglob("*.pyx") if re.search(r"^(def|cdef class) ", path.read_text("utf-8"), re.M)
    ]
    assert sources
    assert [path.name for path in sources if not path.with_suffix(".pyi").exists()] == []


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


def import_graph():
    """What each module imports, at any depth of its code, be it late or only for type checkers."""
    sources = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".pyx", ".pxd")]
    graph = {module_name(path): set() for path in sources}
    for path in sources:
        text = path.read_text("utf-8")
        found = re.findall(r"^ *c?import (huffpack\.[\w.]+)", text, re.M)
        for module, names in re.findall(r"^ *from (huffpack\b[\w.]*) c?import (\([^)]*\)|.*)", text, re.M):
            inner = [f"{module}.{name}" for name in re.findall(r"\w+", names)]
            found += [name if name in graph else module for name in inner]
        graph[module_name(path)] |= set(found) - {module_name(path)}
    return graph


LAYERS = [
    "errors loading",
    "core",
    "fileio",
    "compression info",
    "codes",
    "report tables numcodecs fsspec torch",
    "dask zarr",
    "cli",
    "__main__",
]
"""From the bottom up. A part may import those of the lines before its own."""


def test_imports_point_down_the_layers():
    height = {part: number for number, line in enumerate(LAYERS) for part in line.split()}
    parts = {
        (user.split(".")[1], used.split(".")[1])
        for user, modules in import_graph().items()
        for used in modules
        if "." in user and "." in used and not user.startswith("huffpack.include")
    }
    assert {part for pair in parts for part in pair} == set(height)
    assert [(user, used) for user, used in parts if user != used and height[used] >= height[user]] == []


def test_no_imports_run_in_a_circle():
    """A Code shows itself in Jupyter through `report`, which it loads by name."""
    assert "huffpack.cli" in graphlib.TopologicalSorter(import_graph()).static_order()


def test_a_missing_extra_is_named():
    with pytest.raises(ImportError, match=r"huffpack\[plot\]"):
        require("no_such_package.module", "plot")
