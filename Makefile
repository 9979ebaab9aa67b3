PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: study test lint bench

study: .venv/.installed
	$(BIN)/nnlib run

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-bench
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/best.py
	$(BIN)/python benchmarks/best.py --one

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

.venv/.installed-%: .venv/.installed
	$(INSTALL) --editable ".[dask,postgres]" --group $*
	touch $@
