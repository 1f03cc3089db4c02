"""Builds every .pyx file of the package. Only `huffpack.core.kernels` links the C; the others call it through that."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
}


def files(folder: str, pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path(folder).rglob(pattern))


def extension(source: str) -> Extension:
    name = source.removesuffix(".pyx").replace("/", ".")
    return Extension(
        name,
        [source, *(files("src_c", "*.c") if name == "huffpack.core.kernels" else [])],
        include_dirs=["src_c", "huffpack/include"],
        depends=files("src_c", "*.h") + files("huffpack", "*.h"),
        extra_compile_args=["/O2", "/std:c11"] if sys.platform == "win32" else ["-O3", "-g0", "-Wno-sign-compare"],
    )


setup(
    ext_modules=cythonize(
        [extension(source) for source in files("huffpack", "*.pyx")],
        compiler_directives=DIRECTIVES,
        include_path=[".", "huffpack/include"],
        build_dir="build/cython",
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
