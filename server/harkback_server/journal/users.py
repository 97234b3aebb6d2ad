"""Users, and the counters that order their changes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from harkback_server.journal.erasures import request_erasure
from harkback_server.journal.prepared import Prepared
from harkback_server.journal.schema import users
from harkback_server.turns import User, UserName

DEFAULT_TIME_ZONE = "UTC"

_BY_NAME = Prepared(select(users).where(users.c.tenant == bindparam("tenant"), users.c.id == bindparam("id")))
_BY_KEY = Prepared(select(users).where(users.c.key == bindparam("key")))
_ADVANCE = Prepared(
    update(users)
    .where(users.c.key == bindparam("user_key"))
    .values(seq=users.c.seq + bindparam("count"), version=users.c.version + 1)
    .returning(users.c.seq)
)


def find_user(connection: Connection, name: UserName) -> User | None:
    rows = _BY_NAME.rows(connection, tenant=name.tenant, id=name.id)
    return _user(rows[0]) if rows else None


def user_by_key(connection: Connection, key: int) -> User | None:
    rows = _BY_KEY.rows(connection, key=key)
    return _user(rows[0]) if rows else None


def ensure_user(connection: Connection, name: UserName, time_zone: str = "") -> User:
    user = find_user(connection, name)
    if user is None:
        values = {"tenant": name.tenant, "id": name.id, "time_zone": time_zone or DEFAULT_TIME_ZONE}
        return _user(
            connection.execute(insert(users).values(**values, seq=0, version=0).returning(users)).one()
        )
    if time_zone and time_zone != user.time_zone:
        connection.execute(update(users).where(users.c.key == user.key).values(time_zone=time_zone))
        touch(connection, user.key)
        return replace(user, time_zone=time_zone, version=user.version + 1)
    return user


def take_numbers(connection: Connection, user_key: int, count: int = 1) -> range:
    """The next places in the user's sequence. Every stage of the indexer then passes over them."""
    [last] = _ADVANCE.column(connection, user_key=user_key, count=count)
    return range(last - count + 1, last + 1)


def touch(connection: Connection, user_key: int) -> bool:
    """Makes the user's working set look for news. False if the user has been deleted."""
    return bool(_ADVANCE.rows(connection, user_key=user_key, count=0))


def list_users(connection: Connection, tenant: str, after: str = "", limit: int | None = None) -> list[User]:
    query = select(users).where(users.c.tenant == tenant, users.c.id > after).order_by(users.c.id)
    return [_user(row) for row in connection.execute(query.limit(limit))]


def latest_changes(connection: Connection, tenant: str | None = None) -> dict[int, int]:
    """Each user's key and sequence number."""
    query = select(users.c.key, users.c.seq)
    if tenant is not None:
        query = query.where(users.c.tenant == tenant)
    return dict(connection.execute(query).all())


def rename_user(connection: Connection, old: UserName, new: UserName) -> None:
    theirs = (users.c.tenant == old.tenant, users.c.id == old.id)
    connection.execute(
        update(users).where(*theirs).values(tenant=new.tenant, id=new.id, version=users.c.version + 1)
    )


def delete_user(connection: Connection, user_key: int) -> None:
    connection.execute(delete(users).where(users.c.key == user_key))
    request_erasure(connection, user_key)


def _user(row: Sequence[Any]) -> User:
    key, tenant, user_id, time_zone, seq, version, records_seq = row
    return User(UserName(tenant, user_id), key, time_zone, seq, version, records_seq)
