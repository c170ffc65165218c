PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test lint bench catalogue

run: .venv/run.installed
	$(BIN)/derive app

test: .venv/test.installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile -ra

lint: .venv/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench.installed
	$(BIN)/python -m tests.benchmarks $(ONLY)

# Adds the code's new sentences to the French catalogue, and drops those that are gone.
catalogue: .venv/run.installed
	$(BIN)/python -m tests.catalogue

.venv/run.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/%.installed: .venv/run.installed
	$(BIN)/pip install --quiet --group $*
	touch $@
