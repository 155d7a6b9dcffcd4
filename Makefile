PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
BIN := $(VENV)/bin
LOWEST := $(abspath $(VENV))/lowest

# The service and its tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-lowest lint format

# ARGS go to the command: make run ARGS="--data-dir elsewhere", make test ARGS="-k curves".
run: $(VENV)/installed-demo
	exec $(BIN)/nptot serve --demo --port $(PORT) $(ARGS)

test: $(VENV)/installed-test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# Each dependency is pinned on its own, so the install fails if the lower bounds do not go together.
test-lowest: $(VENV)/installed-test
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --no-deps --resolution lowest-direct \
		$(addprefix --extra=,demo frames ko parquet plot) pyproject.toml --output-file $(LOWEST)/pins.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/pins.txt --editable ".[test]"
	NUMBA_CACHE_DIR=$(LOWEST)/kernels $(LOWEST)/bin/python -m pytest $(ARGS)

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	! git grep -nE '^(<{7}|>{7}) '

format: $(VENV)/installed-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# One stamp for each extra of pyproject.toml, so that a change there installs again.
$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	@echo "Installing nptot[$*] in $(VENV). The first time takes a minute or two."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("nptot needs Python 3.11 or newer: name one with make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
