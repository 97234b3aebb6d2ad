"""What the journal has yet to clear away: expired turns and the output of old models."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, select

from harkback_server.journal.schema import outputs, progress, turns, users


def users_with_turns_before(connection: Connection, time: int) -> list[int]:
    has_one = exists().where(turns.c.user_key == users.c.key, turns.c.said_at < time)
    return list(connection.scalars(select(users.c.key).where(has_one)))


def superseded_progress(connection: Connection, kind: str, in_use: Collection[str]) -> list[tuple[int, str]]:
    """The user and stage name of each output that was made by a model of this kind, now out of use."""
    query = select(progress.c.user_key, progress.c.stage).where(
        progress.c.stage.startswith(f"{kind}:"), progress.c.stage.not_in(in_use)
    )
    return [(user_key, stage) for user_key, stage in connection.execute(query)]


def drop_outputs(connection: Connection, user_key: int, model: str) -> None:
    connection.execute(delete(outputs).where(outputs.c.user_key == user_key, outputs.c.model == model))
    connection.execute(delete(progress).where(progress.c.user_key == user_key, progress.c.stage == model))
