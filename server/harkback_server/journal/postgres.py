"""The journal on a PostgreSQL server, shared by several nodes."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Integer, bindparam, create_engine, func, make_url, select
from sqlalchemy.exc import ArgumentError, OperationalError

from harkback_server.errors import SetupError
from harkback_server.journal.database import Journal, Owner
from harkback_server.journal.schema import users
from harkback_server.turns import UserName

_PAIR = (bindparam("first", type_=Integer), bindparam("second", type_=Integer))
_CLAIM, _RELEASE = select(func.pg_advisory_lock(*_PAIR)), select(func.pg_advisory_unlock(*_PAIR))
_LOCK, _SHARE = select(func.pg_advisory_xact_lock(*_PAIR)), select(func.pg_advisory_xact_lock_shared(*_PAIR))
_WHOLE_STORE = {"first": -1, "second": 0}  # claims start with a user's key, which is never negative
_LOCK_USER = select(users.c.key).with_for_update(key_share=True)
_BY_KEY = _LOCK_USER.where(users.c.key == bindparam("key"))
_BY_NAME = _LOCK_USER.where(users.c.tenant == bindparam("tenant"), users.c.id == bindparam("id"))


class PostgresJournal(Journal):
    is_shared = True

    def __init__(self, url: str) -> None:
        try:
            engine = create_engine(
                make_url(url).set(drivername="postgresql+psycopg"),
                connect_args={"connect_timeout": 3, "keepalives_idle": 10, "tcp_user_timeout": 30_000},
                hide_parameters=True,
                pool_size=8,
                max_overflow=-1,  # the lanes and the indexer bound the number of threads
                pool_use_lifo=True,
            )
        except (ArgumentError, ValueError):
            raise SetupError(
                "`journal_url` must look like postgresql://user:password@host/database"
            ) from None
        except ImportError:
            raise SetupError("PostgreSQL needs the extra `postgres`: install harkback[postgres]") from None
        super().__init__(engine)
        self._url = url

    def __reduce__(self) -> tuple[type["PostgresJournal"], tuple[str]]:
        return PostgresJournal, (self._url,)

    @contextmanager
    def claim(self, user_key: int, work: str) -> Iterator[None]:
        lock = {"first": user_key, "second": _hashed(work)}
        with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(_CLAIM, lock)
            try:
                yield
            finally:
                connection.execute(_RELEASE, lock)

    def scrub(self, wanted: Callable[[], bool] = lambda: True) -> None:
        """It has no file in the data folder. The server's own vacuum reclaims dead rows."""

    def _begin_read(self, connection: Connection) -> None:
        connection.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def _writing(self, owner: Owner) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            connection.execute(_LOCK if owner is None else _SHARE, _WHOLE_STORE)
            if isinstance(owner, UserName):
                # A new user has no row to lock yet.
                connection.execute(_LOCK, {"first": -2, "second": _hashed(f"{owner.tenant} {owner.id}")})
                connection.execute(_BY_NAME, {"tenant": owner.tenant, "id": owner.id})
            elif owner is not None:
                connection.execute(_BY_KEY, {"key": owner})
            yield connection

    def _cause(self, error: OperationalError) -> str:
        return f"PostgreSQL failed or cannot be reached ({type(error.orig).__name__})"


def _hashed(text: str) -> int:
    return zlib.crc32(text.encode()) >> 1
