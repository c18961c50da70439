# `make demo` and `make test` each set up their own virtual environment from pinned versions.
PYTHON ?= python3
DEV = .venv/bin
DEMO = .venv-demo/bin
PYTEST = $(DEV)/pytest -n 2 --dist worksteal

# Without bytecode, each process that a test starts would compile every library that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint benchmarks docs lock

demo: $(DEMO)/.installed
	$(DEMO)/python -m sim run gulf-coalition

test: $(DEV)/.compiled
	$(PYTEST)

test-slow: $(DEV)/.compiled $(DEV)/.torch
	$(PYTEST) -m slow

lint: $(DEV)/.installed
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports

benchmarks: $(DEV)/.compiled
	$(DEV)/python benchmarks/komp.py
	$(DEV)/python benchmarks/simulator.py
	$(DEV)/python benchmarks/studies.py
	$(DEV)/python benchmarks/files.py
	$(DEV)/python benchmarks/breaking.py
	$(DEV)/python benchmarks/radio.py
	$(DEV)/python -m benchmarks.short_policies
	$(DEV)/python benchmarks/algorithms.py

docs: $(DEV)/.installed
	$(DEV)/python -m sim.reference docs

# Needs uv. The pins hold for every platform, and every Python from 3.11.
lock:
	uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--output-file requirements/run.txt
	uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra all --extra dev --constraint requirements/run.txt --output-file requirements/dev.txt

$(DEMO)/.installed: requirements/run.txt pyproject.toml
	$(PYTHON) -m venv $(dir $(@D))
	$(@D)/python -m pip install --quiet --requirement $< --editable .
	touch $@

$(DEV)/.installed: requirements/dev.txt pyproject.toml
	$(PYTHON) -m venv $(dir $(@D))
	$(@D)/python -m pip install --quiet --constraint $< uv
	$(@D)/uv pip install --quiet --python $(@D)/python --requirement $< --editable .
	touch $@

# PyTorch is too large for the pins that everyone installs. Only the slow tests need it.
$(DEV)/.torch: $(DEV)/.installed
	$(DEV)/python -m pip install --quiet --constraint requirements/dev.txt torch==2.13.0
	touch $@

# Compile once, so that the two test processes do not both do it.
$(DEV)/.compiled: $(DEV)/.installed
	$(DEV)/python -c "import sim; sim.run('gulf-temperature', {'duration': 2})" & \
	$(DEV)/python -c "import sim; sim.run('tests/acceptance/radio/lora.yaml')" && wait $$!
	touch $@
