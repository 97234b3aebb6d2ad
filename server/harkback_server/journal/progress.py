"""How far each stage of the indexer has got with each user."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, select

from harkback_server.journal.database import upsert
from harkback_server.journal.prepared import Prepared
from harkback_server.journal.schema import progress
from harkback_server.journal.users import touch

_RECORD = Prepared(upsert(progress))
_OF_USER = Prepared(
    select(progress.c.seq).where(
        progress.c.user_key == bindparam("user_key"), progress.c.stage == bindparam("stage")
    )
)


def record_progress(connection: Connection, user_key: int, stage: str, seq: int) -> bool:
    """Call it first in the transaction that keeps a stage's work. False if the user has been deleted."""
    if not touch(connection, user_key):
        return False
    _RECORD.write(connection, {"user_key": user_key, "stage": stage, "seq": seq})
    return True


def user_progress(connection: Connection, user_key: int, stage: str) -> int:
    return _OF_USER.scalar(connection, user_key=user_key, stage=stage) or 0


def stage_progress(connection: Connection, stage: str) -> dict[int, int]:
    query = select(progress.c.user_key, progress.c.seq).where(progress.c.stage == stage)
    return dict(connection.execute(query).all())


def drop_progress(connection: Connection, stages: Collection[str]) -> None:
    connection.execute(delete(progress).where(progress.c.stage.in_(stages)))
