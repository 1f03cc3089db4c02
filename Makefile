# Every target sets up what it needs, in a virtual environment of its own.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(PATH):$(abspath $(BIN))
# `make demo FILE=...` runs on any file. By default it takes a long module of Python's standard library.
FILE ?= $(shell $(PYTHON) -c "import _pydecimal; print(_pydecimal.__file__)")
NATIVE := setup.py pyproject.toml $(shell find huffpack src_c -name '*.c' -o -name '*.pyx' -o -name '*.pxd' -o -name '*.h')
WARNINGS := -std=c11 -O2 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Werror
CHECK_KERNELS := -Isrc_c tests/core/base/check_kernels.c $(wildcard src_c/*.c)

.PHONY: demo test lint bench check-cpus clean

demo: $(VENV)/.built
	mkdir -p build/demo
	$(BIN)/huffpack -f -v "$(FILE)" -o build/demo/packed.huff
	$(BIN)/huffpack -f -d build/demo/packed.huff -o build/demo/restored
	cmp "$(FILE)" build/demo/restored && echo "The restored file is identical."
	$(BIN)/huffpack analyze "$(FILE)"

test: $(VENV)/.with-test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint huffpack
	$(BIN)/mypy
	for file in src_c/*.c; do $(CC) $(WARNINGS) -c $$file -o /dev/null || exit 1; done

bench: $(VENV)/.with-bench
	$(BIN)/python -m pytest benchmarks $(ARGS)

# Needs gcc-aarch64-linux-gnu and qemu-user. The program prints the kernels that it could run, and checked.
check-cpus:
	mkdir -p build
	aarch64-linux-gnu-gcc $(WARNINGS) -static $(CHECK_KERNELS) -o build/check-arm
	test "$$(qemu-aarch64 build/check-arm | xargs)" = "neon scalar"
	$(CC) $(WARNINGS) -static $(CHECK_KERNELS) -o build/check-x86
	test "$$(qemu-x86_64 -cpu core2duo build/check-x86 2>/dev/null | xargs)" = "scalar"
	test "$$(qemu-x86_64 -cpu Nehalem build/check-x86 | xargs)" = "sse42 scalar"
	test "$$(qemu-x86_64 -cpu Haswell build/check-x86 2>/dev/null | xargs)" = "avx2 sse42 scalar"

clean:
	rm -rf build dist $(VENV) *.egg-info
	find huffpack -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q huffpack
	touch $@

# Every extra that has a target includes `test`.
$(VENV)/.with-%: $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	$(BIN)/python -m compileall -q huffpack
	touch $(VENV)/.built $(VENV)/.with-test $@
