PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: run test lint record clean

run: $(VENV)/.run
	@echo "Once it is ready, try: curl -H 'host: demo.bar.com' localhost:8080/demo"
	@$(BIN)/python examples/demo/serve.py $(FLAGS)

# More workers than cores, since many tests wait for Envoy.
test: $(VENV)/.dev
	$(BIN)/python -m pytest -n 4 --dist worksteal tests/unit tests/properties tests/envoy

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m scripts.lint_lua

record: $(VENV)/.dev
	$(BIN)/python -m tests.support.recorded.record

clean:
	rm -rf $(VENV) build dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pygress needs Python 3.11 or later: name one with PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	@$(BIN)/python -m compileall -q src
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[dev]'
	@$(BIN)/python -m compileall -q src
	@touch $@ $(VENV)/.run
