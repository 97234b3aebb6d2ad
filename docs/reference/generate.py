"""Writes the reference pages from the protocol, the settings and the code. Run it with `make docs`."""

import inspect
import json
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet
from grpc_tools import protoc
from pydantic import BaseModel, SecretStr
from pydantic_core import to_jsonable_python
from typer.main import get_command

from harkback import Client
from harkback.client import Calls
from harkback.exchange import many, single
from harkback_server.cli.main import build_app
from harkback_server.cli.options import Where
from harkback_server.settings import Settings

FOLDER = Path(__file__).parent
PROTO = FOLDER.parents[1] / "proto"
NOTICE = "<!-- Written by `make docs`. Edit the source that it is generated from. -->"


def pages() -> dict[str, str]:
    writers = {"api.md": api, "settings.md": settings, "commands.md": commands, "python.md": python}
    return {name: "\n".join([NOTICE, "", *write()]) + "\n" for name, write in writers.items()}


def table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    if rows:
        yield ""
        for row in (header, ["---"] * len(header), *rows):
            yield "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |"


def api() -> Iterator[str]:
    yield "# gRPC API\n\nPackage `harkback.v1`, from [`proto/`](../../proto/harkback/v1)."
    names = sorted(PROTO.rglob("*.proto"), key=lambda path: (path.stem not in ("core", "memory"), path))
    with tempfile.TemporaryDirectory() as scratch:
        compiled = Path(scratch, "set")
        includes = [f"-I{PROTO}", f"-I{files('grpc_tools') / '_proto'}"]
        protoc.main(["protoc", *includes, "--include_source_info", f"-o{compiled}", *map(str, names)])
        for file in FileDescriptorSet.FromString(compiled.read_bytes()).file:
            yield from proto_file(file)


def proto_file(file: FileDescriptorProto) -> Iterator[str]:
    # A path is made of field numbers in descriptor.proto: 4 messages, 5 enums, 6 services, 2 their parts.
    comments = {
        tuple(place.path): " ".join(place.leading_comments.split())
        for place in file.source_code_info.location
    }
    yield f"\n## {Path(file.name).name}"
    for n, service in enumerate(file.service):
        yield f"\n### {service.name}\n\n{comments[6, n]}"
        rows = [
            [
                f"`{method.name}`",
                "stream " * method.client_streaming + type_link(method.input_type),
                "stream " * method.server_streaming + type_link(method.output_type),
                comments[6, n, 2, m],
            ]
            for m, method in enumerate(service.method)
        ]
        yield from table(["Call", "Request", "Response", "What it does"], rows)
    for n, message in enumerate(file.message_type):
        yield f"\n### {message.name}\n\n{comments[4, n]}"
        maps = {nested.name: nested for nested in message.nested_type if nested.options.map_entry}
        rows = [
            [f"`{field.name}`", field_type(field, maps), comments[4, n, 2, m]]
            for m, field in enumerate(message.field)
        ]
        yield from table(["Field", "Type", "Meaning"], rows)
    for n, enum in enumerate(file.enum_type):
        yield f"\n### {enum.name}\n\n{comments[5, n]}"
        yield from table(
            ["Value", "Meaning"],
            [[f"`{value.name}`", comments[5, n, 2, m]] for m, value in enumerate(enum.value)],
        )


def field_type(field: FieldDescriptorProto, maps: dict[str, Any]) -> str:
    if entry := maps.get(field.type_name.rpartition(".")[2]):
        return "map of " + " to ".join(field_type(part, {}) for part in entry.field)
    name = (
        type_link(field.type_name)
        if field.type_name
        else field.Type.Name(field.type).removeprefix("TYPE_").lower()
    )
    return "repeated " * (field.label == field.LABEL_REPEATED) + "optional " * field.proto3_optional + name


def type_link(full_name: str) -> str:
    name = full_name.rpartition(".")[2]
    return f"[{name}](#{name.lower()})" if full_name.startswith(".harkback") else name


def settings() -> Iterator[str]:
    yield """# Settings

A flag wins over the environment, and the environment over the file. The same setting in each:

| Where | How |
| --- | --- |
| flag | `--set indexing.workers=4` |
| environment | `HARKBACK_INDEXING__WORKERS=4` |
| TOML file, named by `--config` or `HARKBACK_CONFIG` | `workers = 4` under `[indexing]` |
| embedded | `embedded(folder, indexing={"workers": 4})` |"""
    yield from table(["Setting", "Default", "Meaning"], list(setting_rows(Settings(data=Path()), "")))


def setting_rows(group: BaseModel, prefix: str) -> Iterator[list[str]]:
    for name, field in type(group).model_fields.items():
        default = None if name == "data" else field.get_default(call_default_factory=True)
        if isinstance(default, BaseModel):
            yield from setting_rows(default, f"{prefix}{name}.")
        else:
            is_blank = default in (None, "", (), {}, SecretStr(""))
            shown = list(default) if isinstance(default, dict) else default
            yield [
                f"`{prefix}{name}`",
                "" if is_blank else f"`{json.dumps(to_jsonable_python(shown))}`",
                field.description or "",
            ]


def commands() -> Iterator[str]:
    root: Any = get_command(build_app())
    shared = [option for option in root.commands["status"].params if option.name in Where.__annotations__]
    yield (
        "# Commands\n\nA `TIME` is ISO 8601. Without an offset it is in the command's `--time-zone`, "
        "or else in this machine's zone. `import` takes UTC then, so that a file reads alike everywhere."
    )
    yield "Every command that talks to the service also takes these options."
    yield from option_table(shared)
    for name, command in root.commands.items():
        for below, each in getattr(command, "commands", {"": command}).items():
            is_client = any(option.name == "tls_root" for option in each.params)
            yield f"\n## {f'harkback {name} {below}'.strip()}\n\n{inspect.cleandoc(each.help or '')}"
            yield from option_table(
                [option for option in each.params if not (is_client and option.name in Where.__annotations__)]
            )


def option_table(options: list[Any]) -> Iterator[str]:
    def default(option: Any) -> str:
        return "required" if option.required else f"`{option.default}`" if option.default else ""

    names = [", ".join(each.opts) if each.opts[0].startswith("-") else each.name.upper() for each in options]
    rows = [[f"`{name}`", default(each), each.help or ""] for name, each in zip(names, options, strict=True)]
    yield from table(["Option", "Default", "Meaning"], rows)


def python() -> Iterator[str]:
    yield "# Python client\n\n`harkback.Client` and `harkback.AsyncClient` have the same methods. They return"
    yield "the messages of the [gRPC API](api.md), and raise `harkback.HarkbackError`, with a status `code`."
    yield f"\n```text\nClient{bare_signature(Client.__init__)}\n\n{inspect.getdoc(Client.__init__)}\n```"
    for group in Calls.__bases__:
        yield f"\n## {group.__name__.removesuffix('Calls')}"
        for name, method in vars(group).items():
            if isinstance(method, single | many):
                function = method.__wrapped__
                yield f"\n`{name}{bare_signature(function)}`\n\n{inspect.getdoc(function)}"


def bare_signature(function: Any) -> str:
    _, *parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text)
