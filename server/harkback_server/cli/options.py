"""The options that commands share."""

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints
from zoneinfo import ZoneInfo

import typer

from harkback import Client
from harkback_server.errors import InvalidInputError

if TYPE_CHECKING:
    from harkback_server.settings import Settings

_SERVICE = "Which service"

UserOption = Annotated[str, typer.Option("--user", "-u", help="The user's id.", show_default=False)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
DataOption = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", help="The data folder.", show_default=False)
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", envvar="HARKBACK_CONFIG", help="A TOML file of settings.", rich_help_panel=_SERVICE
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="A setting, as in `indexing.workers=4`.", rich_help_panel=_SERVICE
    ),
]


def time_option(name: str, help_text: str) -> Any:
    return typer.Option(name, parser=parse_time, metavar="TIME", help=help_text, show_default=False)


def parse_time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
        time.astimezone()  # raises if it is out of range
        return time
    except (ValueError, OverflowError):
        raise typer.BadParameter("use ISO 8601, such as 2026-03-14 or 2026-03-14T09:30+13:00") from None


def count_option(help_text: str, least: int = 0) -> Any:
    return typer.Option(min=least, max=2**31 - 1, help=help_text)  # the most that the protocol holds


def pairs(given: Sequence[str] | None, option: str) -> dict[str, str]:
    if any("=" not in pair for pair in given or ()):
        raise InvalidInputError("takes NAME=VALUE", option)
    return dict(pair.split("=", 1) for pair in given or ())


def read_settings(config: Path | None, assignments: Sequence[str] | None, **flags: object) -> "Settings":
    from harkback_server.settings import load_settings

    nested: dict[str, Any] = {}
    for name, value in pairs(assignments, "--set").items():
        *groups, last = name.split(".")
        group = nested
        for part in groups:
            if not isinstance(group := group.setdefault(part, {}), dict):
                raise InvalidInputError(f"{part} is set both as a value and as a group", "--set")
        group[last] = value
    return load_settings(config, nested | {name: value for name, value in flags.items() if value is not None})


@dataclass(frozen=True)
class Where:
    """Which service a client command talks to. Its fields are options of every such command."""

    server: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="A running service. By default `HARKBACK_SERVER`, else 127.0.0.1:7411.",
            rich_help_panel=_SERVICE,
        ),
    ] = None
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Run the service on this folder, for this command only.",
            rich_help_panel=_SERVICE,
        ),
    ] = None
    api_key: Annotated[
        str | None, typer.Option(help="By default `HARKBACK_KEY`, which is safer.", rich_help_panel=_SERVICE)
    ] = None
    tls: Annotated[bool, typer.Option("--tls", help="Use TLS.", rich_help_panel=_SERVICE)] = False
    tls_root: Annotated[
        Path | None,
        typer.Option(
            envvar="HARKBACK_TLS_ROOT",
            help="Use TLS, and trust this PEM certificate.",
            rich_help_panel=_SERVICE,
        ),
    ] = None
    config: ConfigOption = None
    assignments: SetOption = None

    @contextmanager
    def connect(self, abandon_old_model: bool = False) -> Iterator[Client]:
        if self.server and self.data:
            raise InvalidInputError("give either --server or --data, and not both")
        if self.data:
            from harkback_server.embedded import EmbeddedClient, RunningService

            settings = read_settings(self.config, self.assignments, data=self.data)
            client: Client = EmbeddedClient(RunningService(settings, abandon_old_model), self.api_key)
        elif self.assignments:
            raise InvalidInputError("needs --data; a running service has its own settings", "--set")
        else:
            server = self.server or self._configured_server()
            try:
                client = Client(server, key=self.api_key, tls=self.tls_root or self.tls)
            except ValueError as error:
                raise InvalidInputError(str(error)) from None
        with client:
            yield client

    def _configured_server(self) -> str | None:
        if "HARKBACK_SERVER" in os.environ or not (self.config or "HARKBACK_LISTEN" in os.environ):
            return None
        listen = read_settings(self.config, None).listen
        return listen.replace("0.0.0.0:", "127.0.0.1:").replace("[::]:", "[::1]:")


def _in_its_time_zone(options: dict[str, Any]) -> dict[str, datetime]:
    """A time with no offset is in the command's `--time-zone`. Without one, the client takes it as local."""
    bare = {name: time for name, time in options.items() if isinstance(time, datetime) and not time.tzinfo}
    if not (bare and options.get("time_zone")):
        return {}
    try:
        zone = ZoneInfo(options["time_zone"])
    except (KeyError, ValueError, OSError):
        raise InvalidInputError("is not an IANA time zone, such as Europe/Dublin", "--time-zone") from None
    return {name: time.replace(tzinfo=zone) for name, time in bare.items()}


def client_command(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options of `Where`. Its first parameter is a `Client`, or the `Where`."""
    first, *own = inspect.signature(command).parameters.values()
    hints = get_type_hints(Where, include_extras=True)
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Where, name), annotation=hint)
        for name, hint in hints.items()
    ]

    @wraps(command)
    def run(**options: Any) -> None:
        where = Where(**{name: options.pop(name) for name in hints})
        options |= _in_its_time_zone(options)
        if first.annotation is Where:
            return command(where, **options)
        with where.connect() as client:
            return command(client, **options)

    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return run
