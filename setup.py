"""Builds every .pyx file of the package. Only the module of kernels links the C; the others call it through that."""

import os
import re
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.egg_info import egg_info

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
    "freethreading_compatible": True,
}

UNIX_FLAGS = ["-O3", "-g0", "-Wno-sign-compare", "-ffp-contract=off"]
"""A fused multiply-add rounds differently, and the encoder must make the same choices on every CPU."""

KERNELS = "huffpack.core.base.kernels"

RUNTIME = "huffpack.core.base.runtime"
"""Cython's own support code, which it would otherwise compile into every module."""

LINUX_ONLY = ["huffpack/fileio/bulk.pyx"]


def files(folder: str, pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path(folder).rglob(pattern))


def modules() -> dict[str, str]:
    """The source of each, by name. In a cross-build, `_PYTHON_HOST_PLATFORM` names the platform."""
    left_out = [] if sysconfig.get_platform().startswith("linux") else LINUX_ONLY
    paths = [path for path in files("huffpack", "*.pyx") if path not in left_out]
    return {path.removesuffix(".pyx").replace("/", "."): path for path in paths}


def extension(name: str, sources: list[str]) -> Extension:
    return Extension(
        name,
        [*sources, *(files("src_c", "*.c") if name == KERNELS else [])],
        include_dirs=["src_c", "huffpack/include"],
        depends=files("src_c", "*.h") + files("huffpack", "*.h"),
        extra_compile_args=["/O2", "/std:c11"] if sys.platform == "win32" else UNIX_FLAGS,
    )


class EggInfo(egg_info):
    """setuptools renames the extra `ml_dtypes` to `ml-dtypes`. pip 23.2 tells them apart, so both are listed."""

    def run(self) -> None:
        super().run()
        metadata = Path(self.egg_info, "PKG-INFO")
        line = re.compile(r'^(Provides-Extra: |Requires-Dist: .*extra == ")ml-dtypes("?)$', re.MULTILINE)
        metadata.write_text(line.sub(r"\g<0>\n\1ml_dtypes\2", metadata.read_text("utf-8")), "utf-8")


if __name__ == "__main__":  # Cython's worker processes import this file
    setup(
        cmdclass={"egg_info": EggInfo},
        ext_modules=cythonize(
            [extension(RUNTIME, []), *(extension(name, [path]) for name, path in modules().items())],
            shared_utility_qualified_name=RUNTIME,
            nthreads=os.cpu_count(),
            compiler_directives=DIRECTIVES,
            include_path=[".", "huffpack/include"],
            build_dir="build/cython",
        ),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
