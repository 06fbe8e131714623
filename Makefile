PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The GPU extra that the driver supports, or nothing on a machine without a GPU.
GPU ?= $(shell nvidia-smi 2>/dev/null | sed -nE 's/.*CUDA Version: (1[23])\..*/cuda\1/p')

.PHONY: demo test test-gpu lint

demo: $(VENV)/.base
	$(BIN)/python -m ssvgpu.demo

test: $(VENV)/.test
	$(BIN)/python -m pytest

test-gpu: $(VENV)/.test
	$(BIN)/python -m pytest -m gpu

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(GPU),[$(GPU)])"
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
