"""Compiles and runs check_baseline.c, with this CPU's vectors and without."""

import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("check_baseline.c")
COMPILER = shlex.split(sysconfig.get_config_var("CC") or "")


@pytest.mark.skipif(not COMPILER or not shutil.which(COMPILER[0]), reason="needs the C compiler that built Python")
@pytest.mark.parametrize("options", [[], ["-DHP_PORTABLE"]], ids=["vectors", "portable"])
def test_the_transposition_follows_its_definition(tmp_path, options):
    command = [*COMPILER, "-std=c11", "-O1", *options, "-I", SOURCE.parents[3] / "src_c", SOURCE]
    subprocess.run([*command, "-o", tmp_path / "check"], check=True)
    assert subprocess.run([tmp_path / "check"]).returncode == 0
