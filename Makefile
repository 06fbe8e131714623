PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The extra that suits the driver and the card (CUDA 13 starts at compute capability 7.5), or
# nothing on a machine without a GPU.
DRIVER := $(shell nvidia-smi 2>/dev/null | sed -nE 's/.*CUDA Version: (1[2-9])\..*/\1/p')
OLD_CARD := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | awk '$$1 < 7.5')
GPU ?= $(if $(DRIVER),$(if $(OLD_CARD)$(filter 12,$(DRIVER)),cuda12,cuda13))

.PHONY: demo test test-gpu notebooks lint

demo: $(VENV)/.base
	$(BIN)/ssvgpu demo

test: $(VENV)/.test
	$(BIN)/python -m pytest

test-gpu: $(VENV)/.test
	$(BIN)/python -m pytest -m gpu

notebooks: $(VENV)/.notebooks
	PATH="$(abspath $(BIN)):$$PATH" jupyter nbconvert --execute --to notebook --output-dir build notebooks/*.ipynb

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

$(VENV)/.test $(VENV)/.notebooks $(VENV)/.lint: $(VENV)/.%: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
