# Every target sets up what it needs in .venv, from the versions in requirements*.txt.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: run test test-quick lint pin

run: .venv/run-ready
	$(BIN)/graphlocator serve $(ARGS)

test: .venv/test-ready $(BIN)/uv
	$(BIN)/python -m tools.recorder_pythons
	$(PYTEST) $(ARGS)

# Leaves out slow tests, property tests, and the folders whose tests start browsers or processes.
SLOW_FOLDERS := browser cli evaluation hosting mcp_server models recorder safety
test-quick: .venv/test-ready
	$(PYTEST) -m "not slow and not hypothesis" $(SLOW_FOLDERS:%=--ignore=tests/%) $(ARGS)

lint: .venv/test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# After changing the dependencies in pyproject.toml. ARGS=--upgrade moves every pin.
COMPILE = $(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate
pin: $(BIN)/uv
	$(COMPILE) pyproject.toml -o requirements.txt $(ARGS)
	$(COMPILE) pyproject.toml --extra dev -c requirements.txt -o requirements-dev.txt $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or newer is needed. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv --clear .venv || { rm -rf .venv; exit 1; }

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install -q uv

.venv/run-ready: requirements.txt pyproject.toml | $(BIN)/python
	@echo "Installing into .venv. The first time, this takes a minute or two."
	$(BIN)/python -m pip install -q -r requirements.txt -e .
	touch $@

.venv/test-ready: requirements-dev.txt .venv/run-ready
	$(BIN)/python -m pip install -q -r requirements-dev.txt
	touch $@
