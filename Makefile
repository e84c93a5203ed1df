# Each target sets up what it needs, in .venv. Pass options with ARGS, as in: make reproduce ARGS=--full
PYTHON ?= python3
BIN := .venv/bin
CORE := setup.py $(shell find flarerf -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

ifneq ($(wildcard ../shared/data),)
export FLARERF_DATA ?= $(abspath ../shared/data)
endif

.PHONY: reproduce test lint install clean

reproduce: install
	$(BIN)/flarerf reproduce $(ARGS)

test: .venv/with-test
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(BIN):$$PATH" cython-lint $(filter %.pyx %.pxd,$(CORE))
	$(BIN)/mypy

install: .venv/installed

clean:
	rm -rf .venv build flarerf/*.so *.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: set PYTHON")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml $(CORE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/with-%: pyproject.toml $(CORE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ .venv/installed
