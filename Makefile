# Each target sets up what it needs, in .venv. Pass options with ARGS, as in: make reproduce ARGS=--full
PYTHON ?= python3
BIN := .venv/bin
CORE := setup.py $(shell find flarerf -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

ifneq ($(wildcard ../shared/data),)
export FLARERF_DATA ?= $(abspath ../shared/data)
endif

# The environment with R and rpy2 that validation and benchmarks run in. Name your own to use it instead of making one.
R_ENV ?= .r-env
R_PACKAGES := python=3.12 pip rpy2 r-base=4.5 r-randomforest r-caret r-e1071 r-mlbench r-ranger
# R 3.3.2 with randomForest 4.6-12, the versions of the paper's time.
OLD_R_ENV ?= .r-env-old
export OLD_R_ENV
R_PYTHON := env -u R_HOME PATH="$(abspath $(R_ENV))/bin:$$PATH" OPENBLAS_NUM_THREADS=1 $(R_ENV)/bin/python

.PHONY: reproduce test lint sanitize arm validate validate-long validate-table validate-record benchmark forecast-model install clean

reproduce: install
	$(BIN)/flarerf reproduce $(ARGS)

test: .venv/with-test
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(BIN):$$PATH" cython-lint $(filter %.pyx %.pxd,$(CORE))
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

sanitize: .venv/with-test
	.ci/sanitize $(ARGS)

arm: .venv/with-lint
	.ci/arm $(ARGS)

validate: $(R_ENV)/with-flarerf | $(OLD_R_ENV)/bin/Rscript
	$(R_PYTHON) -m validation cases $(ARGS)
	$(R_PYTHON) -m pytest validation

validate-long: $(R_ENV)/with-flarerf | $(OLD_R_ENV)/bin/Rscript
	$(R_PYTHON) -m validation cases --count 27000 $(ARGS)

validate-table: $(R_ENV)/with-flarerf
	$(R_PYTHON) -m validation table $(ARGS)

validate-record: $(R_ENV)/with-flarerf | $(OLD_R_ENV)/bin/Rscript
	$(R_PYTHON) -m validation.record_tools
	$(R_PYTHON) -m validation.examples

benchmark: $(R_ENV)/with-peers
	$(R_PYTHON) -m benchmarks $(ARGS)

forecast-model: install
	$(BIN)/python scripts/train_forecast_model.py

install: .venv/installed

clean:
	rm -rf .venv .r-env .r-env-old .arm-env build flarerf/*.so flarerf/r/*.so *.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: set PYTHON")'
	$(PYTHON) -m venv .venv

$(R_ENV)/bin/python:
	@command -v micromamba >/dev/null || { echo "Validation needs R. Install micromamba, which then fetches it," \
		"or set R_ENV to a Python environment with rpy2 and R's randomForest, caret, e1071 and mlbench." >&2; exit 1; }
	micromamba create --yes --quiet --prefix "$(abspath $(R_ENV))" --override-channels --channel conda-forge $(R_PACKAGES)

$(OLD_R_ENV)/bin/Rscript:
	micromamba create --yes --quiet --prefix "$(abspath $(OLD_R_ENV))" --override-channels --channel conda-forge \
		r-randomforest=4.6_12 libgfortran=3

$(R_ENV)/with-flarerf: pyproject.toml $(CORE) | $(R_ENV)/bin/python
	$(R_PYTHON) -m pip install --quiet --editable ".[validate]"
	touch $@

$(R_ENV)/with-peers: $(R_ENV)/with-flarerf
	$(R_PYTHON) -m pip install --quiet scikit-learn scikit-learn-intelex ydf pyfru
	touch $@

.venv/installed: pyproject.toml $(CORE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/with-%: pyproject.toml $(CORE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ .venv/installed
