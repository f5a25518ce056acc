PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: run test check bench up setup

run: setup  ## Clean data/incoming into data/cleaned through the Prefect batch flow
	@$(BIN)/python -m datenorm.pipeline

test: setup  ## Run the tests, a tiny run of the whole chain among them
	$(BIN)/pytest

check: setup  ## Lint, check types, and keep the imports one-way
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup  ## Time datenorm beside its peers
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt --group bench
	@$(BIN)/python -m compileall -q datenorm
	@$(BIN)/python -m benchmarks.run $(ONLY)

up: setup  ## Start Prefect, a worker and the MLflow UI on loopback
	@$(BIN)/datenorm up

setup: .venv/.ready  ## Build .venv with every extra and the benchmark's peers

.venv/.ready: pyproject.toml constraints.txt .python-version
	$(BIN)/python -V 2>/dev/null | grep -qF " $$(cat .python-version)." || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraints constraints.txt \
		--editable '.[train,dask,s3,plot,excel,delta]' --group dev --group peers
	@touch $@
