PYTHON ?= python3
# DVC's stages call `python`, which has to be the environment's.
export PATH := $(CURDIR)/.venv/bin:$(PATH)
READY := .venv/.installed

.PHONY: repro test lint bench

repro: $(READY)
	.venv/bin/dvc repro

test: $(READY)
	.venv/bin/pytest -q -n 2

lint: $(READY)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: $(READY)
	.venv/bin/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	.venv/bin/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(ONLY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
