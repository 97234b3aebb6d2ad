PYTHON ?= python3
BIN ?= .venv/bin
STUBS ?= client

.PHONY: stubs
stubs:
	$(BIN)/python -m grpc_tools.protoc -I proto --python_out=$(STUBS) --grpc_python_out=$(STUBS) \
		--plugin=protoc-gen-mypy=$(BIN)/protoc-gen-mypy --mypy_out=quiet:$(STUBS) proto/harkback/v1/*.proto
