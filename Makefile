PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN = .venv/bin
# Modules are compiled on first use rather than at install. Without their cache, every job would compile torch again.
unexport PYTHONDONTWRITEBYTECODE
INSTALL = echo "Installing Arcloop. This takes a few minutes, once." && \
	$(BIN)/pip install --disable-pip-version-check --no-compile -c constraints.txt -e

.PHONY: up test lint studio

up: .venv/installed  ## Label Studio, backend and worker. Flags go in ARGS: make up ARGS="--port 9191"
	@$(BIN)/arcloop up $(ARGS)

# Three workers keep two cores busy, as many tests wait for a server. tests/conftest.py puts the files in order.
test: .venv/installed-test  ## Skips, and lists, the tests whose tools are absent
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-test node_modules/.installed  ## Only this, and the scripts' own tests, need Node
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome check --error-on-warnings
	node_modules/.bin/tsc

studio: .venv/installed  ## Installs Label Studio without starting it, for the tests
	@$(BIN)/python -c 'from arcloop_cli.up.studio_environment import default_folder, install; install(default_folder())'

node_modules/.installed: package-lock.json
	@npm ci --prefer-offline --no-audit --no-fund --ignore-scripts --loglevel=error
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Arcloop needs Python 3.11 or newer: make PYTHON=/path/to/python3.11")'
	@$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@$(INSTALL) .
	@touch $@

.venv/installed-test: pyproject.toml constraints.txt | $(BIN)/pip
	@$(INSTALL) '.[test,lint]'
	@touch .venv/installed $@
