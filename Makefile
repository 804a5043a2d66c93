PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Python compiles a module when it is first used, which is far quicker than pip compiling them all.
INSTALL := $(BIN)/pip install --quiet --no-compile --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-libraries test-all lint pytest bench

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

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.test $(VENV)/.libraries $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@
