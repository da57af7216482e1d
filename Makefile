# Each target does its own set-up, into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-lowest test-slicer lint

demo: .venv/engine-installed
	$(BIN)/similarity-ensemble demo

test: .venv/tests-installed
	sh Testing/install-graphics-libraries.sh
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# The engine's quick tests, on the oldest version of each library that pyproject.toml allows.
test-lowest: .venv-lowest/tests-installed
	.venv-lowest/bin/python -m pytest -p no:cacheprovider Testing/inputs Testing/reports \
		$(foreach part,equations frames fusion members preparing released_* weighting,Testing/engine/test_$(part).py) \
		-m "not shared_data" -k "not (dask or test_same_answer or interrupted)"

test-slicer:
	$(PYTHON) Testing/walkthrough/driver.py "$(SLICER)" $(if $(SCAN),--scan "$(SCAN)") $(if $(MODULE),--module "$(MODULE)")

lint: .venv/tests-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

.venv/engine-installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/tests-installed: .venv/engine-installed
	$(BIN)/python -m pip install --quiet --editable ".[test,slicer-test,lint]"
	touch $@

.venv-lowest/tests-installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	sed -n '/^dependencies/,/^]/s/.*"\(.*\)>=\(.*\)".*/\1==\2/p' pyproject.toml > .venv-lowest/floors.txt
	.venv-lowest/bin/python -m pip install --quiet --requirement .venv-lowest/floors.txt \
		--editable . hypothesis pytest pytest-xdist
	touch $@
