"""The few values that belong to the whole store, such as which vector index is in use."""

from sqlalchemy import Connection, select

from harkback_server.journal.database import upsert
from harkback_server.journal.schema import state


def read_state(connection: Connection, name: str) -> str | None:
    value: str | None = connection.scalar(select(state.c.value).where(state.c.name == name))
    return value


def states_starting(connection: Connection, prefix: str) -> dict[str, str]:
    return dict(
        connection.execute(select(state.c.name, state.c.value).where(state.c.name.startswith(prefix))).all()
    )


def write_state(connection: Connection, name: str, value: str) -> None:
    connection.execute(upsert(state), {"name": name, "value": value})
