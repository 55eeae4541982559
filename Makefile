PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile \
	--constraint constraints.txt

unexport PYTHONDONTWRITEBYTECODE # many tests start a server, which would compile every file anew

.PHONY: run quick test lint bench presets model-servers

run: .venv/installed
	$(BIN)/python manage.py serve $(ARGS)

quick: .venv/installed-dev
	EXAMPLES=25 $(MAKE) test ARGS="--quick -q tests/summarizer tests/test_docs.py $(ARGS)"

test: .venv/installed-dev
	$(BIN)/python -m pytest --numprocesses 3 --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint templates --check --quiet
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

bench: .venv/installed-dev
	$(BIN)/python -m tests.bench $(ARGS)

presets: .venv/installed-dev
	$(BIN)/python -m tests.harness.presets

model-servers: .venv/installed-dev
	$(BIN)/python -m tests.harness.model_servers

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev,tokens]'
	touch $@ .venv/installed
