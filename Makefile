PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-all lint install java

demo: install
	@$(BIN)/linker demo

test: $(VENV)/.dev | java
	$(BIN)/pytest -m "not slow and not text"

# Tests whose extra or data is missing are skipped; .ci/run installs them all.
test-all: $(VENV)/.dev | java
	$(BIN)/pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.core | java

java:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: name one, as in make PYTHON=python3.11.")'
	@$(PYTHON) -m linker_spark.runtime.java

$(BIN)/pip: | java
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: setup.py | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.dev: setup.py | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@ $(VENV)/.core
