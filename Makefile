# Each target does its own set-up, in .venv. Only Python 3.11 or newer is needed.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark coverage docs

demo: .venv/installed
	$(BIN)/bedside demo

test: .venv/installed-test
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-test
	$(BIN)/python benchmarks/against_peers.py

coverage: .venv/installed
	$(BIN)/python validation/intervals.py
	$(BIN)/python validation/choices.py
	$(BIN)/python validation/lots.py
	$(BIN)/python validation/verdicts.py

docs: .venv/installed
	$(BIN)/python docs/make_reference.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@
