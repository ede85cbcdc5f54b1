PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NODE_MODULES := ui/node_modules/.package-lock.json
FLIGHT_PEERS := $(patsubst %,.services/%/installed,duckdb polars duckle petl)

.PHONY: demo page services test lint docs upgrade bench bench-scale

demo: $(VENV)/installed
	$(BIN)/rowmill run examples/flight_delays/flow.py -p out=out
	$(BIN)/rowmill preview out/by_airline.csv

page: $(NODE_MODULES)
	npm --prefix ui --silent run build

services:
	PYTHON=$(PYTHON) tests/servers/install

# Unless told not to, xdist leaves the files with the fewest tests to the last, and those are long.
test: $(VENV)/installed-dev page
	npm --prefix ui --silent test
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q --numprocesses=3 --dist=loadfile --no-loadscope-reorder

lint: $(VENV)/installed-dev $(NODE_MODULES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm --prefix ui --silent run lint

docs: $(VENV)/installed
	$(BIN)/python -m rowmill.cli.reference docs

upgrade: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --upgrade --upgrade-strategy eager --editable ".[dev,bench]"
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

bench: $(VENV)/installed-bench $(FLIGHT_PEERS) .services/bytewax/installed .services/flink/installed
	$(BIN)/python benchmarks/flight_job.py peers
	$(BIN)/python benchmarks/row_work.py imported
	$(BIN)/python benchmarks/row_work.py rules
	$(BIN)/python benchmarks/row_work.py function
	$(BIN)/python benchmarks/postgres_transfer.py
	$(BIN)/python benchmarks/web_page.py
	$(BIN)/python benchmarks/start_up.py
	$(BIN)/python benchmarks/on_spark.py
	$(BIN)/python benchmarks/call_campaign.py .services/bytewax/bin/python .services/flink/bin/python

bench-scale: $(VENV)/installed-bench
	$(BIN)/python benchmarks/flight_job.py scale

.services/bytewax/installed .services/flink/installed: .services/%/installed: benchmarks/campaign/%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	touch $@

$(FLIGHT_PEERS): .services/%/installed: benchmarks/flights/%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	touch $@

$(NODE_MODULES): ui/package.json ui/package-lock.json
	npm --prefix ui ci --include=dev

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
