"""`harkback export`, `import-user`, `backup` and `restore`."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from harkback import Client, HarkbackError
from harkback_server.cli.options import ConfigOption, DataOption, SetOption, client_command, read_settings
from harkback_server.cli.output import counted, show, warn
from harkback_server.cli.progress import wait_until_indexed
from harkback_server.errors import InvalidInputError, SetupError


@client_command
def export(
    client: Client,
    user: Annotated[str, typer.Option("--user", "-u", help="The user's id.", show_default=False)] = "",
    everyone: Annotated[bool, typer.Option("--all", help="Every user, a file each, in --output.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, standard output.")
    ] = None,
) -> None:
    """Write a whole user as JSON Lines: turns, facts, corrections and records."""
    if everyone == bool(user) or (everyone and not output):
        raise InvalidInputError("give --user, or --all with a folder as --output")
    if output is None:
        sys.stdout.buffer.writelines(client.export_user(user))
    elif user:
        _save(client.export_user(user), output)
    else:
        output.mkdir(mode=0o700, parents=True, exist_ok=True)
        ids = [each.id for each in client.list_users()]
        for each in ids:
            name = (
                f"{re.sub('[^A-Za-z0-9]+', '_', each)[:40]}-{hashlib.sha256(each.encode()).hexdigest()[:12]}"
            )
            _save(client.export_user(each), output / f"{name}.jsonl")
        show(f"Exported {counted(len(ids), 'user')} to {output}.")


@client_command
def import_user(
    client: Client,
    files: Annotated[list[Path], typer.Argument(help="Exports, or folders of them.", exists=True)],
    user: Annotated[
        str, typer.Option("--user", "-u", help="By default, the id in the file.", show_default=False)
    ] = "",
) -> None:
    """Create users from what `harkback export` wrote. For transcripts, see `harkback import`."""
    failed = False
    for path in (
        found for given in files for found in (sorted(given.glob("*.jsonl")) if given.is_dir() else [given])
    ):
        try:
            with path.open("rb") as file:
                imported = client.import_user(file, user_id=user)
            show(f"{imported.user_id}: {counted(imported.turn_count, 'turn')}")
        except HarkbackError as error:
            warn(f"error: {path}: {error}")
            failed = True
    wait_until_indexed(client, user)
    raise typer.Exit(failed)


def backup(
    file: Annotated[Path, typer.Argument(help="A new file.")],
    data: DataOption = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Copy a data folder's journal, with every tenant and key. The service may be running."""
    from harkback_server.journal.backup import back_up

    back_up(_journal_file(data, config, assignments), file)
    show(f"Wrote {file}, {file.stat().st_size / 1e6:,.1f} MB.")


def restore(
    file: Annotated[Path, typer.Argument(help="What `harkback backup` wrote.", exists=True, dir_okay=False)],
    data: DataOption = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Make a new data folder from a backup."""
    from harkback_server.journal import backup

    journal = _journal_file(data, config, assignments)
    backup.restore(file, journal)
    show(f"Restored. `harkback serve --data {journal.parent}` builds the indexes as it starts to answer.")


def _journal_file(data: Path | None, config: Path | None, assignments: list[str] | None) -> Path:
    from harkback_server.data_folder import JOURNAL_FILE

    settings = read_settings(config, assignments, data=data)
    if settings.journal_url.get_secret_value():
        raise SetupError("the journal is on PostgreSQL; use pg_dump and pg_restore")
    return settings.data / JOURNAL_FILE


def _save(chunks: Iterable[bytes], path: Path) -> None:
    """An earlier export of that name is replaced only by a whole one."""
    os.umask(0o077)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(chunks)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
