PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
READY := $(VENV)/.ready

EXPERIMENTS := crime credit compas uci_cc census exemplar
SWEEPS := $(sort $(wildcard configs/sweeps/*.yaml))
STUDIES := crime_scores credit_scores $(EXPERIMENTS:=_readings)
OURS := $(sort $(wildcard configs/ours/*.yaml))
RUN := $(BIN)/fairens run --skip-unavailable

.PHONY: reproduce studies ours test docs regression reference bench wheel-check

reproduce: $(READY)  ## both papers' tables, with a verdict on every number
	$(RUN) $(EXPERIMENTS)
	$(BIN)/fairens verify

studies: $(READY)  ## the papers' figures, and their methods under every choice that they leave open
	@$(RUN) $(SWEEPS)
	$(BIN)/fairens readings
	$(BIN)/fairens verify

ours: $(READY)  ## beyond the papers: bounds on the gap, more groups, combined interventions
	@$(RUN) $(OURS)

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

docs: $(READY)  ## the manual as a site in build/site; fails on a broken link
	$(BIN)/python -m sphinx --quiet --fresh-env --fail-on-warning --conf-dir docs . build/site

regression: $(READY)  ## the six experiments from nothing, against results/reference
	$(BIN)/python scripts/regression.py $(EXPERIMENTS)

ONLY ?= $(EXPERIMENTS) $(SWEEPS) $(STUDIES) $(OURS)
reference: $(READY)  ## rewrite the committed record, or the part named by ONLY="crime credit"
	$(if $(filter-out $(STUDIES),$(ONLY)),@$(BIN)/fairens run $(filter-out $(STUDIES),$(ONLY)))
	$(if $(filter $(STUDIES),$(ONLY)),$(BIN)/fairens readings $(filter $(STUDIES),$(ONLY)))
	@$(BIN)/python scripts/record_reference.py $(ONLY)

bench: $(READY)
	$(BIN)/python -m benchmarks

wheel-check: $(READY)  ## install a wheel in a clean environment, and use it outside the checkout
	$(BIN)/python scripts/check_install.py

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("fairens needs Python 3.15 or later, and $(PYTHON) is %d.%d. Name another, as in: make PYTHON=python3.15" % sys.version_info[:2])'
	$(PYTHON) -m venv --clear $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
