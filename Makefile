PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
BIOME := npx --yes @biomejs/biome@2.6.12 check --error-on-warnings
# Without Node.js the page is not linted, unless every tool is required.
ifeq ($(shell command -v npx)$(CLAUSEWISE_REQUIRE_TOOLS),)
BIOME := @echo "Skipped Biome, which needs Node.js"; true
endif
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile
TEACHER_MODEL ?= HuggingFaceTB/SmolLM2-1.7B-Instruct
TEACHER_PORT ?= 8080
TEACHER_FOLDER ?= .teacher

.PHONY: demo teacher check quick test fix

demo: .venv/.installed
	$(BIN)/clausewise demo

teacher: .venv/.installed-teacher
	PYTHON=$(BIN)/python scripts/local_teacher.sh $(TEACHER_MODEL) $(TEACHER_PORT) $(TEACHER_FOLDER) $(TEACHER_FLAGS)

check: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

quick: check
	$(PYTEST) -m "not slow"

test: check
	$(BIOME)
	$(PYTEST)

fix: .venv/.installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIOME) --write

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.installed

.venv/.installed-teacher: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[teacher]'
	touch $@ .venv/.installed
