PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOG ?= build/first-run.log
MINUTES ?= 9.5
BARE := build/bare

# The extra that suits the driver and the card (CUDA 13 starts at compute capability 7.5), or
# nothing on a machine without a GPU.
DRIVER := $(shell nvidia-smi 2>/dev/null | sed -nE 's/.*CUDA Version: (1[2-9])\..*/\1/p')
OLD_CARD := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | awk '$$1 < 7.5')
GPU ?= $(if $(DRIVER),$(if $(OLD_CARD)$(filter 12,$(DRIVER)),cuda12,cuda13))

.PHONY: demo test test-gpu first-run rehearsal notebooks lint

demo: $(VENV)/.base
	$(BIN)/ssvgpu demo

test: $(VENV)/.test
	$(BIN)/python -m pytest

test-gpu: $(VENV)/.test
	$(BIN)/python -m pytest -m gpu --require-gpu

# The first ten minutes on a GPU. It installs nothing, and uses $(PYTHON) as it is.
first-run:
	$(PYTHON) benchmarks/first_run.py --log "$(LOG)" --minutes $(MINUTES)

# The same on the emulator, in an environment without ssvgpu or its optional libraries.
rehearsal: $(BARE)/.ready
	$(BARE)/bin/python benchmarks/first_run.py --log build/rehearsal.log --minutes $(MINUTES) --rehearse

notebooks: $(VENV)/.notebooks
	PATH="$(abspath $(BIN)):$$PATH" jupyter nbconvert --execute --to notebook --output-dir build notebooks/*.ipynb

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BARE)/.ready: pyproject.toml
	$(PYTHON) -m venv --clear $(BARE)
	$(BARE)/bin/python -m pip install --quiet --editable . cupy-cuda13x pytest torch==2.13.0 torchmetrics
	$(BARE)/bin/python -m pip uninstall --quiet --yes ssvgpu
	$(BARE)/bin/python -m pip install --quiet --ignore-requires-python --no-deps torchid==0.5.1
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(GPU),[$(GPU)])"
	touch $@

$(VENV)/.test $(VENV)/.notebooks $(VENV)/.lint: $(VENV)/.%: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
