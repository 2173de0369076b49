# Every target sets up what it needs. Nothing has to be activated.
PYTHON ?= python3
CONDA ?= $(shell for tool in micromamba mamba conda; do command -v $$tool >/dev/null && echo $$tool && break; done)
CONDA_PACKAGES := python=3.11 pip uv verilator=5.052 iverilog=13 pocl-cpu ocl-icd
CONDA_FLAGS := --yes --quiet --override-channels --channel conda-forge
CONDA_CREATE = $(CONDA) create $(CONDA_PACKAGES) $(CONDA_FLAGS)
JOBS ?= 2

BIN := .venv/bin

.PHONY: setup test lint demo bench random release clean

setup: .venv/installed

test: setup
	$(BIN)/python -m pytest -n $(JOBS) --dist worksteal $(ARGS)

lint: setup
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy

demo: setup
	$(BIN)/python -m examples.demo $(ARGS)

bench: setup .venv-peers/installed
	$(BIN)/python -m benchmarks $(ARGS)

random: setup
	$(BIN)/python -m tests.random_kernels $(ARGS)

release: setup
	$(BIN)/python -m tests.release $(ARGS)

clean:
	rm -rf build dist .mypy_cache .pytest_cache .ruff_cache

.venv/created: Makefile
	rm -rf .venv
ifeq ($(CONDA),)
	$(PYTHON) -m venv .venv
else ifeq ($(words $(CURDIR)),1)
	$(CONDA_CREATE) --prefix ./.venv
else
# The simulators do not work from a path with a space, so .venv is a link to the cache.
	prefix="$${XDG_CACHE_HOME:-$$HOME/.cache}/hlsgen-venv-$$(pwd | cksum | cut -d' ' -f1)" && \
	rm -rf "$$prefix" && $(CONDA_CREATE) --prefix "$$prefix" && ln -s "$$prefix" .venv
endif
	touch $@

# The peers that `make bench` compares with need another Python.
.venv-peers/installed: benchmarks/peers/requirements.txt
	rm -rf .venv-peers
ifeq ($(CONDA),)
	python3.12 -m venv .venv-peers
else
	$(CONDA) create python=3.12 pip $(CONDA_FLAGS) --prefix ./.venv-peers
endif
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@

.venv/installed: .venv/created pyproject.toml
	if [ -x $(BIN)/uv ]; then $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[dev]"; \
	else $(BIN)/python -m pip install --quiet --editable ".[dev]"; fi
	@PATH="$(BIN):$$PATH"; command -v verilator >/dev/null || command -v iverilog >/dev/null || \
	echo "No simulator was found. Install one with: sudo apt install iverilog (macOS: brew install icarus-verilog)"
	touch $@
