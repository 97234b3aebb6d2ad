"""The tools, bound to one user."""

import asyncio
import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from harkback.client import Client
from harkback.errors import HarkbackError
from harkback.tools.catalogue import TOOL_NAMES, TOOLS, Subject
from harkback.tools.tool import BadArgumentsError, Tool
from harkback.turns import strings

Arguments = Mapping[str, object] | str | None  # a string is JSON, as OpenAI sends it


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str  # for the model, also when it tells of an error
    is_error: bool = False


class Tools:
    """The host fixes the user here. No tool has a parameter for it, so the model cannot choose another."""

    def __init__(
        self,
        client: Client,
        user_id: str,
        names: Collection[str] = TOOL_NAMES,
        *,
        time_zone: str = "",
        timeout: float = 3.0,
    ) -> None:
        """`time_zone` overrides the user's own. `timeout` is in seconds, for each request to the service."""
        if unknown := set(strings(names)) - TOOLS.keys():
            raise ValueError(f"there is no tool {min(unknown)!r}; there are {', '.join(TOOLS)}")
        try:
            ZoneInfo(time_zone) if time_zone else None
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{time_zone!r} is not an IANA time zone, such as Europe/Dublin") from None
        self._subject = Subject(client, user_id, time_zone, timeout)
        self._tools = {name: TOOLS[name] for name in strings(names)}

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def for_openai_chat(self) -> list[Any]:
        """The `tools` of a Chat Completions request."""
        return [{"type": "function", "function": _declaration(tool, "parameters")} for tool in self]

    def for_openai_responses(self) -> list[Any]:
        """The `tools` of a Responses request or a Realtime session."""
        return [{"type": "function", **_declaration(tool, "parameters")} for tool in self]

    def for_anthropic(self) -> list[Any]:
        """The `tools` of a Messages request."""
        return [_declaration(tool, "input_schema") for tool in self]

    def run(self, name: str, arguments: Arguments = None) -> ToolResult:
        """A bad call or a failure of the service does not raise: the model is told, and can try again."""
        try:
            if (tool := self._tools.get(name)) is None:
                raise BadArgumentsError(f"there is no such tool; there are {', '.join(self._tools)}")
            return ToolResult(tool.function(self._subject, **tool.read(_as_mapping(arguments))))
        # ValueError is also what protobuf raises for text that is not Unicode.
        except (ValueError, HarkbackError) as error:
            return ToolResult(f"Error: {error}", is_error=True)

    async def arun(self, name: str, arguments: Arguments = None) -> ToolResult:
        return await asyncio.to_thread(self.run, name, arguments)


def _declaration(tool: Tool, schema_key: str) -> dict[str, object]:
    return {"name": tool.name, "description": tool.description, schema_key: tool.schema}


def _as_mapping(arguments: Arguments) -> Mapping[str, object]:
    try:
        parsed = json.loads(arguments) if arguments and isinstance(arguments, str) else arguments or {}
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, Mapping):
        raise BadArgumentsError("the arguments must be a JSON object")
    return parsed
