"""`harkback records`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from harkback import Client
from harkback.exchange import NO_DEADLINE
from harkback_server.cli.options import JsonOption, UserOption, Where, client_command, count_option
from harkback_server.cli.output import counted, show, show_json, show_table, warn
from harkback_server.cli.progress import progress_bars
from harkback_server.errors import InvalidInputError
from harkback_server.records.files.options import DateOrder, DecimalMark, FileOptions

records = typer.Typer(
    help="Keep JSON or CSV records for a user, and query them with SQL.", no_args_is_help=True
)

_FILE = "How to read a file"

CollectionArgument = Annotated[str, typer.Argument(help="The collection.", show_default=False)]


@records.command("import")
@client_command
def import_(
    where: Where,
    files: Annotated[list[Path], typer.Argument(help="JSON, JSON Lines, Plaid responses or CSV.")],
    user: UserOption,
    collection: Annotated[str, typer.Option("--collection", "-c", help="The table's name.")] = "transactions",
    key: Annotated[str, typer.Option(help="The field that identifies a record.", show_default=False)] = "",
    notes: Annotated[str | None, typer.Option(help="What an LLM should know about these records.")] = None,
    date_order: Annotated[
        DateOrder | None, typer.Option(help="What 01/02/03 means.", rich_help_panel=_FILE)
    ] = None,
    decimal: Annotated[
        DecimalMark | None, typer.Option(help="The decimal mark.", rich_help_panel=_FILE)
    ] = None,
    columns: Annotated[
        str, typer.Option(metavar="A,B,C", help="Names for a CSV file with no header.", rich_help_panel=_FILE)
    ] = "",
    text: Annotated[
        list[str] | None,
        typer.Option(help="A CSV column to keep as text. Can be repeated.", rich_help_panel=_FILE),
    ] = None,
    field: Annotated[
        str, typer.Option(help="The JSON field that holds the records.", rich_help_panel=_FILE)
    ] = "",
    encoding: Annotated[str, typer.Option(help="Such as cp1252.", rich_help_panel=_FILE)] = "utf-8-sig",
) -> None:
    """Add the records in files to a collection. Importing a file again adds nothing twice."""
    from harkback_server.records.files.reading import read_file

    names = tuple(columns.split(",")) if columns else ()
    options = FileOptions(encoding, date_order, decimal, names, tuple(text or ()), field, key)
    read = []
    for path in files:
        try:
            read.append(read_file(path, options, partial(_tell, path)))
        except InvalidInputError as error:
            raise InvalidInputError(error.message, str(path)) from None
    with where.connect() as client:
        for path, file in zip(files, read, strict=True):
            with progress_bars() as bars:
                batches = (batch.decode() for batch in bars.track(file.batches, description=path.name))
                done = client.stream_records(user, collection, batches, key_field=file.key_field, notes=notes)
            removed = f", removed {done.removed:,}" if done.removed else ""
            show(f"{path}: stored {counted(done.stored, 'record')}{removed}.")
    held = done.collection
    keyed_by = held.key_field or "their content"
    show(f"{held.name} has {counted(held.record_count, 'record')}, keyed by {keyed_by}.")


@records.command()
@client_command
def describe(
    client: Client,
    user: UserOption,
    collection: Annotated[
        str, typer.Option("--collection", "-c", help="Only this one.", show_default=False)
    ] = "",
    token_budget: Annotated[int, count_option("The token budget; 0 is the service's default.")] = 0,
) -> None:
    """Show what an LLM is told about a user's records."""
    show(client.describe_records(user, collection, token_budget=token_budget, timeout=NO_DEADLINE).text)


@records.command()
@client_command
def query(
    client: Client,
    sql: Annotated[str, typer.Argument(help="One SQLite SELECT, or `-` to read it from standard input.")],
    user: UserOption,
    token_budget: Annotated[int, count_option("The token budget of the text.")] = 20_000,
    as_json: JsonOption = False,
) -> None:
    """Run SQL over a user's records."""
    result = client.query_records(
        user, sys.stdin.read() if sql == "-" else sql, token_budget=token_budget, timeout=NO_DEADLINE
    )
    if as_json:
        show_json(result)
    else:
        show(result.text)


@records.command("list")
@client_command
def list_(client: Client, user: UserOption) -> None:
    """List a user's collections."""
    held = list(client.list_collections(user))
    rows: list[list[object]] = [[one.name, f"{one.record_count:,}", one.key_field, one.notes] for one in held]
    show_table(["collection", "records", "key", "notes"], rows)


@records.command()
@client_command
def delete(
    client: Client,
    collection: CollectionArgument,
    user: UserOption,
    keys: Annotated[list[str] | None, typer.Option("--key", help="A record's key. Can be repeated.")] = None,
    rowids: Annotated[
        list[int] | None, typer.Option("--rowid", help="A rowid from a query. Can be repeated.")
    ] = None,
) -> None:
    """Remove records from a collection."""
    if not keys and not rowids:
        raise InvalidInputError("give --key or --rowid")
    gone = client.delete_records(user, collection, keys or (), rowids=rowids or (), timeout=NO_DEADLINE)
    show(f"Removed {counted(gone.removed, 'record')}.")
    client.flush(user)


@records.command()
@client_command
def drop(client: Client, collection: CollectionArgument, user: UserOption) -> None:
    """Remove a whole collection."""
    gone = client.drop_collection(user, collection, timeout=NO_DEADLINE)
    show(f"Removed {counted(gone.removed, 'record')}.")
    client.flush(user)


def _tell(path: Path, notice: str) -> None:
    warn(f"{path}: {notice}")
