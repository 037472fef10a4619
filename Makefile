VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: grade test install lint

grade: $(INSTALLED)
	@$(BIN)/grader grade submissions

test: $(INSTALLED)
	$(BIN)/pytest -q -n auto --maxprocesses 4

install: $(INSTALLED)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(INSTALLED): pyproject.toml
	@test -x $(BIN)/pip || { python=$$(PYTHON="$(PYTHON)" sh scripts/find-python) && "$$python" -m venv $(VENV); }
	@echo "Installing into $(VENV) (about a minute the first time)"
	@$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@
