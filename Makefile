PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
BENCHMARKS ?= masks hard_speech mask_speed long_masks scoring long_text leaderboard corrections coverage false_alarms early_stopping clones context fresh detector real_models honest_splits marks recognition drafts commands gpu

.PHONY: demo test test-slow test-engines lint bench

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/perturb demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile -m 'not engines and not slow'

# Whole audits, trainings and the docs' examples.
test-slow: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile -m 'slow and not engines'

# Installs the isolated engines' environments, which take several GB.
test-engines: $(READY)
	$(BIN)/pytest -m engines

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy harness/engines/*.py
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m benchmarks.$$name || exit; done
