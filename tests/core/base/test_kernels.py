"""Compiles and runs check_kernels.c."""

import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from huffpack.core.base import kernels

HERE = Path(__file__).parent
SRC_C = HERE.parents[2] / "src_c"


def test_every_kernel_keeps_the_contract(tmp_path):
    compiler = shlex.split(sysconfig.get_config_var("CC") or "")
    if not compiler or not shutil.which(compiler[0]):
        pytest.skip("needs the C compiler that built Python")
    program = tmp_path / "check_kernels"
    sources = [HERE / "check_kernels.c", *SRC_C.glob("*.c")]
    flags = ["-std=c11", "-O2", "-ffp-contract=off", "-I", SRC_C]
    jobs = [subprocess.Popen([*compiler, *flags, "-c", source], cwd=tmp_path) for source in sources]  # side by side
    assert {job.wait() for job in jobs} == {0}
    subprocess.run([*compiler, *tmp_path.glob("*.o"), "-o", program], check=True)
    finished = subprocess.run([program], capture_output=True, text=True)
    assert (finished.returncode, finished.stdout.splitlines()) == (0, kernels.usable())
