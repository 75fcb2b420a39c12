PYTHON ?= python3
VENV ?= .venv
INDEX ?= outputs/index

BIN := $(VENV)/bin
INSTALL := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt
OPTIONS := --model none --index "$(INDEX)"

.PHONY: help install install-dev demo test lint

help:
	@echo "make demo         install, index the sample corpus, and answer three questions"
	@echo "make test         install, and run the tests"
	@echo "make lint         check style and types"
	@echo "make install      install factloom into $(VENV)"
	@echo "make install-dev  the same, with every extra and the development tools"

install: $(VENV)/.installed

install-dev: $(VENV)/.installed-dev

demo: install
	"$(BIN)/factloom" ingest data $(OPTIONS)
	@echo
	"$(BIN)/factloom" query "Where does the founder of the company that makes the battery used by Project Kestrel live?" $(OPTIONS)
	@echo
	"$(BIN)/factloom" query "Where did Alice work?" --at 2024 $(OPTIONS)
	@echo
	"$(BIN)/factloom" query "What are the main themes of these documents?" --mode global $(OPTIONS)

# loadgroup keeps the tests that share a Prefect server on one worker.
test: install-dev
	"$(BIN)/python" -m pytest -n 2 --dist loadgroup $(PYTEST_ARGS)

lint: install-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

# The target is pip, because a venv that failed for want of ensurepip still has a python.
$(BIN)/pip:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "error: factloom needs Python 3.11 or later, and $(PYTHON) is older or missing; name one, as in: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; \
		exit 1; }
	"$(PYTHON)" -m venv "$(VENV)"

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing factloom into $(VENV), which takes a few minutes the first time"
	$(INSTALL) -e .
	@touch "$@"

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing factloom and its development tools into $(VENV), which takes a few minutes the first time"
	$(INSTALL) -e ".[all,dev]"
	@touch "$(VENV)/.installed" "$@"
