# `make run` serves, and `make test` tests. Pass flags in ARGS: make run ARGS="--port 9000".

# The first Python that the embedded Postgres has a wheel for, unless one is named: make PYTHON=/path/to/python3.12
SUITS := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))
PYTHON ?= $(shell for it in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$it -c '$(SUITS)' 2>/dev/null && echo $$it && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt

.PHONY: run install test lint models pins docs

run: install
	exec $(BIN)/minutebook serve $(ARGS)

install: .venv/installed

# More processes than two cores, since many tests wait for a server.
test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 4 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Renews the two generated pages, after a change to a setting, a built-in unit, a profile or a public name.
docs: install
	$(BIN)/python -m minutebook_server.config.reference > docs/settings.md
	$(BIN)/python -m minutebook_indexing.reference > docs/reference.md

# The `models` extra: sentence-transformers, with torch.
models: install
	$(INSTALL) --editable '.[models]'

# Renews constraints.txt. Needs uv.
pins:
	uv pip compile --quiet --upgrade --all-extras --no-annotate --no-header --python-version 3.11 \
		pyproject.toml client/pyproject.toml --output-file constraints.txt

$(BIN)/pip:
	@$(or $(PYTHON),false) -c '$(SUITS)' || { \
		echo "Python 3.11 to 3.14 is needed. Install one, or name it: make PYTHON=/path/to/python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

# With pytest, for the tests of your own units.
.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv ..."
	$(INSTALL) --editable . pytest
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt client/pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv ..."
	$(INSTALL) --editable '.[dev]' --editable './client[mcp]'
	touch .venv/installed $@
