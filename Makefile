# Each target makes the environment that it needs, from the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test coverage lint docs torture bench bench-team conformance clients windows

demo: $(VENV)/.product
	$(BIN)/journal demo

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto --dist worksteal

coverage: $(VENV)/.dev
	$(BIN)/coverage erase
	$(BIN)/coverage run --module pytest --numprocesses auto --dist worksteal $(ARGS)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.product
	$(BIN)/python docs/generate.py

# The long trials of benchmarks/README.md.
torture: $(VENV)/.dev
	$(BIN)/python -m tests.torture

# Run these alone on the machine. See benchmarks/README.md.
bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

bench-team: $(VENV)/.dev
	$(BIN)/python -m benchmarks.team $(ARGS)

conformance: $(VENV)/.dev
	$(BIN)/python -m tests.conformance

clients: $(VENV)/.dev
	$(BIN)/python -m tests.clients $(ARGS)

# The demo and the tests on Windows' Python, under Wine. ARGS go to pytest.
windows:
	PYTHON=$(PYTHON) tests/windows/run $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[bench,dev,postgres,semantic]'
	touch $@ $(VENV)/.product
