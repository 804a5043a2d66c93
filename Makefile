PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NEWEST_PYTHON ?= 3.14
PYTEST_ARGS ?= -n auto --dist loadfile

# Python compiles a module when it is first used, which is far quicker than pip compiling them all.
INSTALL := $(BIN)/pip install --quiet --no-compile --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-libraries test-all test-versions test-lowest test-newest lint pytest bench

demo: $(VENV)/.core
	$(BIN)/kernproof check "(dot(x,z)+c)^3" --assume "c >= 0"
	$(BIN)/kernproof check "exp(-g*norm(x-z)^2)" --assume "g > 0"
	$(BIN)/kernproof check "tanh(dot(x,z))"; test $$? -eq 1

test: $(VENV)/.test
	$(MAKE) --no-print-directory -j2 lint pytest

test-libraries: $(VENV)/.libraries
	$(BIN)/pytest -q -n auto --dist loadfile tests/libraries

test-all: lint
	$(BIN)/pytest -q -n auto --dist loadfile -m ""

test-versions: test-lowest test-newest

# Each declared lower bound, exactly. Then the plugin alone, in an old pytest that knows nothing of us.
test-lowest: $(VENV)/.uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)/lowest
	$(BIN)/uv pip install --quiet --python $(VENV)/lowest --resolution lowest-direct --editable ".[test]"
	$(VENV)/lowest/bin/pytest -q $(PYTEST_ARGS)
	$(BIN)/uv pip install --quiet --python $(VENV)/lowest pytest==7.0.0 pluggy==1.0.0
	$(VENV)/lowest/bin/pytest -q tests/testing/test_plugin.py

# NEWEST_PYTHON is a version, which uv finds or downloads, or the path of an interpreter.
test-newest: $(VENV)/.uv
	$(BIN)/uv venv --quiet --clear --python $(NEWEST_PYTHON) $(VENV)/newest
	$(BIN)/uv pip install --quiet --python $(VENV)/newest --editable ".[test]"
	$(VENV)/newest/bin/pytest -q $(PYTEST_ARGS)

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: $(VENV)/.test
	$(BIN)/pytest -q -n auto --dist loadfile

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.uv: | $(BIN)/python
	$(BIN)/pip install --quiet "uv>=0.8"
	touch $@

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.test $(VENV)/.libraries $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@
