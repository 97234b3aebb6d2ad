"""`harkback link`."""

from collections import deque
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import Annotated, Any

import typer

from harkback.turns import role_number, timestamp
from harkback.v1 import core_pb2, linking_pb2
from harkback_server.cli.options import Where, client_command, parse_time
from harkback_server.cli.output import counted, show_json, warn
from harkback_server.cli.progress import progress_bars
from harkback_server.cli.rows import FileFormat, Row, column_name, format_of, open_rows, read_rows
from harkback_server.errors import InvalidInputError

_TEXT_COLUMNS = ("text", "content", "utterance", "message")
_ROLES = {
    "": "user",
    "user": "user",
    "caller": "user",
    "agent": "agent",
    "assistant": "agent",
    "tool": "tool",
}
_LONGEST_ROW = 4 << 20  # bytes; far past the limit of a turn, and small enough to send


@client_command
def link(
    where: Where,
    file: Annotated[
        Path, typer.Argument(help="JSON Lines, CSV, or text with one row a line. `-` is standard input.")
    ],
    user: Annotated[str, typer.Option("--user", "-u", help="Link against this user's entities.")] = "",
    catalogue: Annotated[
        Path | None, typer.Option(help="Link against these entities: rows of id, name, type, aliases.")
    ] = None,
    store: Annotated[bool, typer.Option("--store", help="Also remember the rows for --user.")] = False,
    weak: Annotated[bool, typer.Option("--weak", help="Also report everyday nouns.")] = False,
    format: Annotated[FileFormat | None, typer.Option(help="By default the file's ending says.")] = None,
    text_column: Annotated[str, typer.Option(help="By default text, content, utterance or message.")] = "",
) -> None:
    """Find and link the mentions in a file, and print one JSON object a row. Its `index` is the row's line.

    A bad row is reported and the others go on; the exit status is then 1.
    """
    format = format or format_of(file)
    columns = (column_name(text_column),) if text_column else _TEXT_COLUMNS
    entries = _read_catalogue(catalogue) if catalogue else []
    sent: deque[Row] = deque()  # rows that await their results, without their fields
    linked = refused = 0

    def turns(rows: Iterator[Row]) -> Iterator[core_pb2.Turn]:
        for row in rows:
            try:
                turn, error = _turn(row, columns, file.name if format == FileFormat.TEXT else ""), ""
            except ValueError as cause:
                turn, error = core_pb2.Turn(), str(cause)  # it keeps the row's place among the results
            sent.append(Row(row.line, error=error))
            yield turn

    with open_rows(file) as opened, progress_bars() as bars:
        rows = _rows(file, opened, format, columns)
        bar = bars.add_task("Linking", total=_line_count(file) if not bars.disable else None)
        with where.connect() as client:
            for result in client.link_entities(
                turns(rows), user_id=user, catalogue=entries, store=store, include_weak=weak
            ):
                row = sent.popleft()
                result.index, result.error = row.line, row.error or result.error
                show_json(result)
                bars.update(bar, completed=row.line)
                linked, refused = linked + (not result.error), refused + bool(result.error)
                if result.error:
                    warn(f"{file}, line {row.line}: {result.error}")
    warn(f"Linked {counted(linked, 'row')}" + (f"; {refused:,} refused." if refused else "."))
    raise typer.Exit(1 if refused else 0)


def _rows(path: Path, opened: Any, format: FileFormat, columns: tuple[str, ...]) -> Iterator[Row]:
    try:
        return read_rows(opened, format, columns)
    except InvalidInputError as error:
        raise InvalidInputError(error.message, str(path)) from None


def _line_count(path: Path) -> int | None:
    if not path.is_file():
        return None
    with open_rows(path) as opened:
        return sum(1 for _ in opened)


def _cell(row: Row, *names: str) -> str:
    """The first of these fields that the row has."""
    name = next((name for name in names if row.fields.get(name) is not None), "")
    value = row.fields[name] if name else ""
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError(f"{name}: must be a string")
    return str(value)


def _turn(row: Row, columns: tuple[str, ...], call_id: str) -> core_pb2.Turn:
    if row.error or not (text := _cell(row, *columns)).strip():
        raise ValueError(row.error or f"has no {' or '.join(columns)}")
    if (role := _ROLES.get(_cell(row, "role").strip().lower())) is None:
        raise ValueError("role: must be user, agent or tool")
    try:
        said_at = parse_time(time) if (time := _cell(row, "said_at").strip()) else None
    except typer.BadParameter as error:
        raise ValueError(f"said_at: {error}") from None
    turn = core_pb2.Turn(
        id=_cell(row, "id").strip(),
        text=text,
        call_id=_cell(row, "call_id", "call").strip() or call_id,
        speaker=_cell(row, "speaker").strip(),
        role=role_number(role),
        said_at=timestamp(said_at and said_at.replace(tzinfo=said_at.tzinfo or UTC)),
    )
    if turn.ByteSize() > _LONGEST_ROW:
        raise ValueError(f"is over {_LONGEST_ROW:,} bytes")
    return turn


def _read_catalogue(path: Path) -> list[linking_pb2.CatalogueEntry]:
    """A bad entry stops the command, since every result could depend on it."""
    entries = []
    with open_rows(path) as opened:
        for row in _rows(path, opened, format_of(path), ("name",)):
            try:
                entries.append(_entry(row))
            except ValueError as error:
                raise InvalidInputError(str(error), f"{path}, line {row.line}") from None
    return entries


def _entry(row: Row) -> linking_pb2.CatalogueEntry:
    if row.error or not (name := _cell(row, "name").strip()):
        raise ValueError(row.error or "has no name")
    aliases = row.fields.get("aliases")
    if not isinstance(aliases, list):
        aliases = _cell(row, "aliases").split("|")
    if not all(isinstance(alias, str) for alias in aliases):
        raise ValueError("aliases: must be strings")
    return linking_pb2.CatalogueEntry(
        id=_cell(row, "id").strip() or name,
        name=name,
        type=_cell(row, "type").strip().lower(),
        aliases=filter(None, map(str.strip, aliases)),
    )
