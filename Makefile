VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
PEERS := .venv-peers

.PHONY: grade test install lint bench

grade: $(INSTALLED)
	@$(BIN)/grader grade submissions

test: $(INSTALLED)
	$(BIN)/pytest -q --numprocesses 3 --dist worksteal

install: $(INSTALLED)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED) $(PEERS)/.installed
	@$(BIN)/python -m benchmarks.speed $(PEERS) $(ONLY) $(if $(CLONE),--clone "$(CLONE)") $(if $(CS50P),--cs50p $(CS50P)) \
		$(if $(NBGRADER),--nbgrader "$(NBGRADER)")

$(INSTALLED): pyproject.toml
	@test -x $(BIN)/pip || { python=$$(PYTHON="$(PYTHON)" sh scripts/find-python) && "$$python" -m venv $(VENV); }
	@echo "Installing into $(VENV) (about a minute the first time)"
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@$(BIN)/python -m compileall -q grader
	@touch $@

# With rfc3987-syntax installed, nbgrader and Otter would take two seconds longer to start.
$(PEERS)/.installed: benchmarks/peers.txt | $(INSTALLED)
	$(BIN)/python -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement benchmarks/peers.txt
	$(PEERS)/bin/python -m pip uninstall --quiet --yes rfc3987-syntax
	@touch $@
