PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test interop lint schemas soak bench

demo: .venv/product
	@$(BIN)/yogcfg demo

test: .venv/dev
	$(BIN)/pytest -q -n auto

# Needs cargo and npm. The programs are installed once, into ~/.cache/yogcfg-interop.
interop: .venv/dev
	$(BIN)/pytest -q -n auto tests/interop

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

schemas: .venv/dev
	$(BIN)/python -m yogcfg_cli.schemas

soak: .venv/dev
	YOGCFG_SOAK=1 $(BIN)/pytest -q -n auto -m soak

# An ordinary install, since an editable one starts more slowly. ARGS go to benchmarks/run.py.
bench:
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --disable-pip-version-check --upgrade pip
	.venv-bench/bin/python -m pip install --quiet '.[mcp]'
	.venv-bench/bin/python benchmarks/run.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/product
