# Needs only Python 3.11+ and make. To choose the interpreter: make test PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin
SOAK_MINUTES ?= 10
# More processes than two cores can run, since service tests spend half their time waiting for Kafka.
PYTEST_PARALLEL := $(BIN)/pytest --numprocesses=4 --dist=loadfile --no-loadscope-reorder --durations=25

# Tests start hundreds of processes, each of which would compile what it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help install develop kernels demo test test-system test-all test-faults test-compose soak bench lint

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-14s%s\n", $$1, $$2 }'

install: .venv/.has-liverank .venv/.fresh-kernels ## Install liverank into .venv

develop: | $(BIN)/pip ## Install it with all that tests and lint need, in one go
	$(BIN)/pip install --disable-pip-version-check --editable '.[test,lint]'
	@touch .venv/.has-liverank && touch .venv/.has-test .venv/.has-lint

kernels: install
	$(BIN)/liverank compile

demo: install ## Run the whole service on a changing example graph
	$(BIN)/liverank demo

test: kernels .venv/.has-test ## Run the tests that need neither root nor system packages
	$(PYTEST_PARALLEL) --ignore=tests/system

test-system: install .venv/.has-test ## Run the tests that need them (.ci/run lists the packages)
	$(BIN)/pytest tests/system

test-all: kernels .venv/.has-test ## Run both kinds side by side
	$(PYTEST_PARALLEL)

test-faults: install .venv/.has-test ## Run every fault scenario, the large graphs and the long seeded run (FAULTS_SEED, FAULTS_COUNT)
	$(BIN)/pytest -s --tb=short --show-capture=no tests/faults/long

soak: install .venv/.has-test ## Churn pages for SOAK_MINUTES, and fail if anything but the log grows
	$(BIN)/python -m tests.upkeep.soak --minutes $(SOAK_MINUTES)

test-compose: ## Run the end-to-end tests against the Docker Compose stack
	PYTHON="$(PYTHON)" sh tests/stack/compose.sh

bench: install .venv/.has-test ## Run liverank beside its peers (BENCH="--help" has the choices)
	$(BIN)/python -m benchmarks $(BENCH)

lint: .venv/.has-lint ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Debian and Ubuntu ship Python without ensurepip. There, the system's pip can fill the environment instead.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	  { echo "liverank needs Python 3.11 or newer. Name one with: make PYTHON=python3.11 ..." >&2; exit 1; }
	$(PYTHON) -m venv --without-pip .venv
	@$(BIN)/python -m ensurepip --default-pip >/dev/null 2>&1 || \
	  $(PYTHON) -m pip --python $(BIN)/python install --quiet pip || \
	  { echo "$(PYTHON) has neither ensurepip nor pip 22.3+. Install python3-venv (sudo apt install python3-venv)," \
	    "or, without root, name a Python from uv, pyenv or conda with: make PYTHON=/path/to/python ..." >&2; exit 1; }

.venv/.has-liverank: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --editable .
	@touch $@

.venv/.has-%: .venv/.has-liverank
	$(BIN)/pip install --disable-pip-version-check --editable '.[$*]'
	@touch $@

# numba checks only a kernel's own file, so its cache would keep old copies of kernels inlined from other files.
.venv/.fresh-kernels: $(shell find liverank -name '*.py') | $(BIN)/pip
	@find liverank stream batch serving -name '*.nb[ic]' -delete
	@$(BIN)/python -m compileall -q liverank liverank_cli stream batch serving
	@touch $@
