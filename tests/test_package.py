"""The public names, their stubs, and the direction of imports."""

import ast
import re
from pathlib import Path

import pytest

import huffpack
from huffpack.extras import require

PACKAGE = Path(huffpack.__file__).parent


def test_every_public_name_loads_and_is_in_the_stub():
    stub = ast.parse((PACKAGE / "__init__.pyi").read_text())
    (listed,) = (ast.literal_eval(node.value) for node in stub.body if isinstance(node, ast.Assign))
    assert sorted(listed) == sorted(huffpack.__all__)
    assert all(hasattr(huffpack, name) for name in listed)
    assert not hasattr(huffpack, "no_such_name")


def test_every_compiled_module_with_python_names_has_a_stub():
    sources = [
        path for path in PACKAGE.rglob("*.pyx") if re.search(r"^(def|cdef class) ", path.read_text("utf-8"), re.M)
    ]
    assert sources
    assert [path.name for path in sources if not path.with_suffix(".pyi").exists()] == []


@pytest.mark.parametrize(
    ("layer", "below"),
    [
        ("core", {"errors"}),
        ("fileio", {"core"}),
        ("info", {"errors", "fileio", "core"}),
        ("codes", {"errors", "codestats", "core", "info"}),
        ("codec", {"errors", "extras", "fileio", "core"}),
        ("report", {"errors", "codestats", "extras", "fileio", "core", "info", "codes", "codec"}),
    ],
)
def test_imports_point_one_way(layer, below):
    text = "".join(path.read_text("utf-8") for path in (PACKAGE / layer).glob("*.p[yx]*"))
    assert set(re.findall(r"^(?:from|c?import) huffpack\.(\w+)", text, re.M)) <= {layer, *below}


def test_a_missing_extra_is_named():
    with pytest.raises(ImportError, match=r"huffpack\[plot\]"):
        require("no_such_package.module", "plot")
