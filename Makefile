PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test clean

# A simulated pendulum. eqscout sees its readings, and never the formula.
demo: .venv/installed
	$(BIN)/eqscout discover --var length=0.1:2 --var gravity=1.6:25 --target period --formula "2*pi*sqrt(length/gravity)"

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest

clean:
	rm -rf .venv .mypy_cache .ruff_cache .pytest_cache .import_linter_cache

.venv/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "eqscout needs Python 3.11 or newer, but $(PYTHON) is $$($(PYTHON) --version 2>/dev/null || echo missing)." \
			"Name another, as in: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	@touch $@

.venv/installed: .venv/created pyproject.toml
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/created pyproject.toml
	$(INSTALL) --editable ".[dev]"
	@touch .venv/installed $@
