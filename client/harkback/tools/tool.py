"""A tool is a plain function. Its signature gives the schema, and checks the model's arguments."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, get_args

_SCHEMAS: dict[object, dict[str, Any]] = {
    str: {"type": "string"},
    int: {"type": "integer"},
    date | None: {"type": "string"},
    tuple[str, ...]: {"type": "array", "items": {"type": "string"}},
}


class BadArgumentsError(ValueError):
    """Its message tells the model how to mend the call."""


@dataclass(frozen=True, slots=True)
class _Parameter:
    kind: object  # a key of `_SCHEMAS`
    description: str
    required: bool


class Tool:
    """The function takes the host's `Subject`, then parameters typed as `Annotated[kind, description]`."""

    def __init__(self, function: Callable[..., str], *, writes: bool = False) -> None:
        self.name = function.__name__
        self.description = " ".join((function.__doc__ or "").split())
        self.writes = writes
        self.function = function
        self._parameters: dict[str, _Parameter] = {}
        for parameter in list(inspect.signature(function).parameters.values())[1:]:
            kind, description = get_args(parameter.annotation)
            required = parameter.default is parameter.empty
            self._parameters[parameter.name] = _Parameter(kind, description, required)

    @property
    def schema(self) -> dict[str, Any]:
        """JSON Schema, in the subset that every provider takes."""
        return {
            "type": "object",
            "properties": {
                name: {**_SCHEMAS[parameter.kind], "description": parameter.description}
                for name, parameter in self._parameters.items()
            },
            "required": [name for name, parameter in self._parameters.items() if parameter.required],
        }

    def read(self, arguments: Mapping[str, object]) -> dict[str, object]:
        """Models send null or "" for a parameter that they mean to leave out."""
        if unknown := arguments.keys() - self._parameters.keys():
            raise BadArgumentsError(
                f"{self.name} has no parameter {min(unknown)[:60]!r}; it takes {', '.join(self._parameters)}"
            )
        given = {name: value for name, value in arguments.items() if value not in (None, "")}
        for name, parameter in self._parameters.items():
            if parameter.required and name not in given:
                raise BadArgumentsError(f"{name} is required")
        return {name: _read_value(name, self._parameters[name].kind, value) for name, value in given.items()}


def _read_value(name: str, kind: object, value: object) -> object:
    if kind is str and isinstance(value, str):
        return value
    # Some providers carry every number as a float.
    if kind is int and isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        return int(value)
    if kind == tuple[str, ...] and isinstance(value, list) and all(isinstance(item, str) for item in value):
        return tuple(value)
    if kind == date | None:
        try:
            return date.fromisoformat(str(value))
        except ValueError:
            raise BadArgumentsError(f"{name} must be a date, as YYYY-MM-DD") from None
    wanted = {str: "a string", int: "a whole number"}.get(kind, "a list of strings")  # type: ignore[call-overload]
    raise BadArgumentsError(f"{name} must be {wanted}")
