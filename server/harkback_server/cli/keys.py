"""`harkback keys`. It works on the journal itself, so only who can open that can hand out access."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from harkback_server.access.grant import Grant, Scope
from harkback_server.cli.options import ConfigOption, DataOption, SetOption, read_settings
from harkback_server.cli.output import show, show_table, warn
from harkback_server.errors import InvalidInputError, NotFoundError
from harkback_server.turns import DEFAULT_TENANT, SECOND

if TYPE_CHECKING:
    from sqlalchemy import Connection

keys = typer.Typer(help="Create, list and revoke API keys. The service may be running.", no_args_is_help=True)


@keys.command()
def create(
    scope: Annotated[
        Literal["read", "write", "admin"], typer.Option(help="Each includes those before it.")
    ] = "write",
    tenant: Annotated[
        str, typer.Option(help="What was stored before any key existed is `default`'s.")
    ] = DEFAULT_TENANT,
    user: Annotated[str | None, typer.Option(help="Allow this one user only.", show_default=False)] = None,
    label: Annotated[str, typer.Option(help="A reminder of what it is for.", show_default=False)] = "",
    data: DataOption = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Print a new key. From the first key on, every request needs one."""
    from harkback_server.journal.keys import create_key

    if "" in (tenant, user):  # an unset shell variable must not widen a key
        raise InvalidInputError("--tenant and --user must not be empty")
    with _changing_keys(data, config, assignments) as connection:
        key_id, secret = create_key(connection, Grant(tenant, Scope[scope.upper()], user or ""), label)
    show(secret)
    warn(f"That is key {key_id}. It is not stored, so keep it now; clients read it from HARKBACK_KEY.")


@keys.command("list")
def list_keys(data: DataOption = None, config: ConfigOption = None, assignments: SetOption = None) -> None:
    """List the keys, without their secrets."""
    from harkback_server.data_folder import open_journal
    from harkback_server.journal.keys import keys_by_digest

    with (
        open_journal(read_settings(config, assignments, data=data)) as journal,
        journal.read() as connection,
    ):
        rows: list[list[object]] = [
            [
                key.id,
                datetime.fromtimestamp(key.created_at / SECOND, UTC).astimezone().date(),
                key.grant.tenant,
                "revoked" if key.revoked else key.grant.scope.name.lower(),
                key.grant.user_id or "*",
                key.label,
            ]
            for key in keys_by_digest(connection).values()
        ]
    show_table(["id", "created", "tenant", "scope", "user", "label"], rows)


@keys.command()
def revoke(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="From `harkback keys list`.")],
    data: DataOption = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Refuse a key from now on, also on streams that are open."""
    from harkback_server.journal.keys import revoke_key

    with _changing_keys(data, config, assignments) as connection:
        if not revoke_key(connection, key_id):
            raise NotFoundError("no key has that id; see `harkback keys list`")
    show(f"Revoked {key_id}.")


@contextmanager
def _changing_keys(
    data: Path | None, config: Path | None, assignments: list[str] | None
) -> Iterator["Connection"]:
    from harkback_server.access.keyring import FRESH_SECONDS
    from harkback_server.data_folder import open_journal

    with (
        open_journal(read_settings(config, assignments, data=data)) as journal,
        journal.write() as connection,
    ):
        yield connection
    time.sleep(FRESH_SECONDS)  # by then every running node knows
