# `make demo` and `make test` set up everything that they need, in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint install release-check

demo: $(INSTALLED)
	$(BIN)/rexha demo

test: lint
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(TESTS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

release-check:
	PYTHON=$(PYTHON) bash .ci/release-check

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install torch==2.13.0
	$(BIN)/pip install --editable '.[triton,postgres,dev]'
	touch $@
