PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test install notebooks bench

lab: .venv/.installed  ## Open the notebooks in JupyterLab
	$(BIN)/workbench lab notebooks $(ARGS)

test: .venv/.installed-test  ## Lint, check types and layers, and run every test and notebook
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q workbench  # Each of the many kernels and subprocesses would otherwise do so.
	$(BIN)/pytest --nbval --nbval-current-env -n 2 --dist loadgroup --no-loadscope-reorder tests notebooks

install: .venv/.installed  ## Only install, into .venv

notebooks: .venv/.installed-test  ## Run the notebooks and store their outputs
	$(BIN)/python -m tests.record_notebooks

bench: | $(BIN)/python  ## Time the workbench beside its peers
	$(BIN)/python -m pip install --disable-pip-version-check -q -e '.[bench]'
	$(BIN)/python -m benchmarks.peers $(ARGS)
	$(BIN)/python -m benchmarks.evaluation
	$(PYTHON) -m venv .venv/paperpin  # Its OpenCV clashes with that of the other peers.
	.venv/paperpin/bin/python -m pip install --disable-pip-version-check -q 'paperpin[full]==0.2.1'
	$(BIN)/python -m benchmarks.verify --peer .venv/paperpin/bin/python

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --disable-pip-version-check -e '.[ocr]'
	touch $@

.venv/.installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --disable-pip-version-check -e '.[test]'
	touch $@ .venv/.installed
