# Each target does its own set-up, into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slicer lint

demo: .venv/engine-installed
	$(BIN)/similarity-ensemble demo

test: .venv/tests-installed
	sh Testing/install-graphics-libraries.sh
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

test-slicer:
	$(PYTHON) Testing/walkthrough/driver.py "$(SLICER)" $(if $(SCAN),--scan "$(SCAN)") $(if $(MODULE),--module "$(MODULE)")

lint: .venv/tests-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/engine-installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/tests-installed: .venv/engine-installed
	$(BIN)/python -m pip install --quiet --editable ".[test,slicer-test,lint]"
	touch $@
