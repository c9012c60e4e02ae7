PYTHON ?= $(shell command -v python3.11 || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test docs

# The sample is poisoned, so the first check must exit 1 and the last one 0.
demo: $(VENV)/.core
	$(BIN)/datalint check data/reviews.csv; test $$? -eq 1
	$(BIN)/datalint clean data/reviews.csv -o build/reviews.clean.csv
	$(BIN)/datalint check build/reviews.clean.csv

test: $(VENV)/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

docs: $(VENV)/.core
	$(BIN)/python -m datalint.render.reference docs

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.full: pyproject.toml $(wildcard scripts/install-*.sh) | $(BIN)/pip
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[dev,models,syntax,benepar,stanza,cube,cluster]'
	for script in scripts/install-*.sh; do $$script $(BIN)/python || exit; done
	touch $@
