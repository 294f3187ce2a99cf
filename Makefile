PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
READY := $(VENV)/.ready

EXPERIMENTS := crime credit compas uci_cc census exemplar
STUDIES := $(sort $(wildcard configs/sweeps/*.yaml configs/explain/*.yaml))
OURS := $(sort $(wildcard configs/ours/*.yaml))
RUN := $(BIN)/fairens run --skip-unavailable

.PHONY: reproduce studies ours test regression reference bench wheel-check

reproduce: $(READY)  ## both papers' tables, with a verdict on every number
	$(RUN) $(EXPERIMENTS)
	$(BIN)/fairens verify

studies: $(READY)  ## the papers' figures, and the experiments that explain differing cells
	@$(RUN) $(STUDIES)
	$(BIN)/fairens verify

ours: $(READY)  ## beyond the papers: bounds on the gap, more groups, combined interventions
	@$(RUN) $(OURS)

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

regression: $(READY)  ## the six experiments from nothing, against results/reference
	$(BIN)/python scripts/regression.py $(EXPERIMENTS)

reference: $(READY)  ## rewrite the committed record; needs every dataset
	@$(BIN)/fairens run $(EXPERIMENTS) $(STUDIES) $(OURS)
	$(BIN)/python scripts/record_reference.py $(EXPERIMENTS) $(STUDIES) $(OURS)

bench: $(READY)
	$(BIN)/python -m benchmarks

wheel-check: $(READY)  ## install a wheel in a clean environment, and use it outside the checkout
	$(BIN)/python scripts/check_install.py

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
