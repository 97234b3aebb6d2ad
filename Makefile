PYTHON ?= python3
BIN ?= .venv/bin
STUBS ?= client

.PHONY: install dev demo test lint stubs docs

install: .venv/installed

dev: .venv/installed-dev

demo: install
	$(BIN)/python examples/demo.py

test: dev
	$(BIN)/pytest

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	buf lint proto

stubs:
	$(BIN)/python -m grpc_tools.protoc -I proto --python_out=$(STUBS) --grpc_python_out=$(STUBS) \
		--plugin=protoc-gen-mypy=$(BIN)/protoc-gen-mypy --mypy_out=quiet:$(STUBS) proto/harkback/v1/*.proto

docs:
	$(BIN)/python docs/reference/generate.py

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/bin/python
	.venv/bin/pip install --quiet --editable .
	.venv/bin/harkback models
	touch $@

.venv/installed-dev: pyproject.toml | .venv/bin/python
	.venv/bin/pip install --quiet --editable '.[dev,postgres,pipecat,livekit]'
	.venv/bin/harkback models
	touch .venv/installed $@
