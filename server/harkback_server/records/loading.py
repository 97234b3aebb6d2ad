"""Applies the journal's changes to a user's copy. Runs in a child process, with no query under way."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from harkback_server.records import blocks, plaid
from harkback_server.records.collection import Collection
from harkback_server.records.exact_numbers import add_decimal_collation
from harkback_server.records.flattening import ROWID, Flattener, decimal_text
from harkback_server.records.shape import DATABASE, Shape, read_shape, write_shape
from harkback_server.records.sql_text import quote

# The copy is thrown away after any failure, so it needs no rollback file and no syncing.
_PRAGMAS = """
    PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;
    PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA mmap_size = 68719476736
"""
# The words of a declaration set a column's affinity, which lets `card = 1234` find the text '1234'.
_DECLARATIONS = {"JSON": "JSON TEXT", "DECIMAL": "DECIMAL TEXT COLLATE decimal", "ANY": "", "NULL": ""}
_RECORDS_AT_ONCE = 256


@contextmanager
def open_for_writing(folder: Path) -> Iterator[apsw.Connection]:
    with closing(apsw.Connection(str(folder / DATABASE))) as database:
        add_decimal_collation(database)
        database.execute(_PRAGMAS).fetchall()
        yield database


def apply_changes(
    folder: Path, collection: Collection, is_new: bool, changed: Sequence[tuple[int, bytes | None]]
) -> bool:
    """Takes blocks in order. False if a column lost its last value, and only a fresh copy would be right."""
    shape = Shape(collection.name) if is_new else read_shape(folder, collection.number)
    shape.is_plaid = collection.is_plaid
    gc.disable()  # decoded records have no cycles, and looking for them doubles the time
    try:
        with open_for_writing(folder) as database, database:
            table = _Table(database, shape)
            table.declare()
            for number, block in changed:
                if number <= shape.last_block:
                    table.remove_gaps(number, block)
                elif block:
                    table.add(number, block)
            table.insert_added()
    finally:
        gc.enable()
    write_shape(folder, collection.number, shape)
    return all(column.filled for column in shape.columns if column.kinds)


class _Table:
    def __init__(self, database: apsw.Connection, shape: Shape) -> None:
        self._database = database
        self._shape = shape
        self._name = quote(shape.table)
        self._flattener = Flattener(shape)
        self._types = [column.type for column in shape.columns]
        self._rowids: list[int] = []
        self._records: list[dict[str, Any]] = []

    def add(self, number: int, block: bytes) -> None:
        for rowid, record in enumerate(blocks.unpack(block), number * blocks.BLOCK_SIZE):
            if record is not None:
                self._rowids.append(rowid)
                self._records.append(record)
        self._shape.last_block = number
        if len(self._records) >= _RECORDS_AT_ONCE:
            self.insert_added()

    def insert_added(self) -> None:
        cells = self._flattener.flatten(self._records)
        if self._types != [column.type for column in self._shape.columns]:
            self.declare()
        names = ", ".join([ROWID, *(quote(column.name) for column, _ in cells)])
        self._database.executemany(
            f"INSERT INTO {self._name} ({names}) VALUES (?{', ?' * len(cells)})",
            zip(self._rowids, *(values for _, values in cells), strict=True),
        )
        self._rowids, self._records = [], []

    def remove_gaps(self, number: int, block: bytes | None) -> None:
        kept = {
            place for place, raw in enumerate(blocks.split(block) if block else ()) if not blocks.is_gap(raw)
        }
        rowids = [
            (number * blocks.BLOCK_SIZE + place,) for place in range(blocks.BLOCK_SIZE) if place not in kept
        ]
        for row in self._database.executemany(
            f"DELETE FROM {self._name} WHERE {ROWID} = ? RETURNING *", rowids
        ):
            self._shape.rows -= 1
            for column, cell in zip(self._shape.columns, row, strict=False):
                column.remove(cell)

    def declare(self) -> None:
        """Columns are only added or widened, so rewriting the table's definition leaves its rows valid."""
        shape, database = self._shape, self._database
        declared = [f"{quote(c.name)} {_DECLARATIONS.get(c.type, c.type)}" for c in shape.columns]
        # A table needs a column, and a query on a bank account with no transactions yet should run.
        stand_ins = [plaid.KEY, *plaid.MAIN_COLUMNS] if shape.is_plaid else ["_no_fields"]
        definition = f"CREATE TABLE {self._name} ({', '.join(declared or stand_ins)})"
        held = database.execute("SELECT sql FROM sqlite_schema WHERE name = ?", [shape.table]).get
        if held is None:
            database.execute(definition)
        elif held != definition:
            # An index would keep to the old types.
            if any(
                old not in ("NULL", new.type) for old, new in zip(self._types, shape.columns, strict=False)
            ):
                drop_indexes(database, shape)
            database.execute(
                "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = ? WHERE name = ?;"
                "PRAGMA writable_schema = RESET",
                [definition, shape.table],
            ).fetchall()
        for old, column in zip(self._types, shape.columns, strict=False):
            if column.type == "DECIMAL" != old:
                name = quote(column.name)
                database.create_scalar_function("decimal_text", lambda *cells: decimal_text(cells[0]), 1)
                database.execute(f"UPDATE {self._name} SET {name} = decimal_text({name})")
        self._types = [column.type for column in shape.columns]


def drop_indexes(database: apsw.Connection, shape: Shape) -> None:
    query = "SELECT name FROM sqlite_schema WHERE type = 'index' AND tbl_name = ?"
    for (name,) in database.execute(query, [shape.table]).fetchall():
        database.execute(f"DROP INDEX {quote(str(name))}")
    shape.indexed_at = 0
