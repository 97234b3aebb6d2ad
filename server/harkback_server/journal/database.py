"""Transactions, as every feature sees them, on either database."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

from sqlalchemy import Connection, Engine, Insert, Table
from sqlalchemy.exc import OperationalError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from harkback_server.errors import UnavailableError
from harkback_server.turns import UserName

Owner = int | UserName | None  # a user's key or name; None for the whole store


class Journal(ABC):
    """It can be sent to a child process, which then opens connections of its own."""

    is_shared: bool  # whether other nodes write to it too

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.fault = ""  # why it last failed, until a write succeeds

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, whatever is written meanwhile."""
        try:
            with self._engine.connect() as connection:
                self._begin_read(connection)
                yield connection
        except OperationalError as error:
            self.fault = f"the journal cannot be read: {self._cause(error)}"
            raise UnavailableError(self.fault) from error

    @contextmanager
    def write(self, owner: Owner = None) -> Iterator[Connection]:
        """All or nothing, and durable on return. Keep it short, and never nest it.

        Writes of one owner take turns, on every node. A write with no owner takes turns with all others.
        """
        try:
            with self._writing(owner) as connection:
                yield connection
        except OperationalError as error:
            self.fault = f"the journal cannot be written: {self._cause(error)}"
            raise UnavailableError(self.fault) from error
        self.fault = ""

    @abstractmethod
    def claim(self, user_key: int, work: str) -> AbstractContextManager[object]:
        """Waits until no other thread or node is doing this work for this user. A crash gives it up."""

    @abstractmethod
    def scrub(self, wanted: Callable[[], bool] = lambda: True) -> None:
        """Leaves no byte of a deleted row in the data folder."""

    def damage(self) -> str:
        """What a read of all its pages finds wrong, where the database offers one."""
        return ""

    def close(self) -> None:
        self._engine.dispose()

    @abstractmethod
    def _begin_read(self, connection: Connection) -> None: ...

    @abstractmethod
    def _writing(self, owner: Owner) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def _cause(self, error: OperationalError) -> str:
        """In words that are safe to show to any caller."""


class upsert(Insert):
    """An insert that replaces the other columns of the row with the same primary key."""

    inherit_cache = True


@compiles(upsert)
def _compile_upsert(statement: upsert, compiler: SQLCompiler, **options: Any) -> str:
    # Both databases spell it alike, but SQLAlchemy has a construct for each, and none for both.
    table, quoted = cast(Table, statement.table), compiler.preparer.quote
    key = ", ".join(quoted(column.name) for column in table.primary_key)
    others = [quoted(column.name) for column in table.c if not column.primary_key]
    action = (
        "UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in others) if others else "NOTHING"
    )
    return f"{compiler.visit_insert(statement, **options)} ON CONFLICT ({key}) DO {action}"  # type: ignore[no-untyped-call]
