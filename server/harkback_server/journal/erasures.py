"""Deletions whose bytes may still be in a node's files."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, insert, select

from harkback_server.journal.schema import erasures
from harkback_server.journal.state import read_state, write_state
from harkback_server.turns import DAY, current_time

_KEPT_FOR = 7 * DAY


@dataclass(frozen=True, slots=True)
class Erasure:
    key: int
    user_key: int
    asked_at: int


def request_erasure(connection: Connection, user_key: int) -> None:
    """Call it with any deletion of a user's data, so that its bytes get scrubbed from the files."""
    write_state(connection, "erasing", "")  # locks that row, so that keys are committed in order
    connection.execute(insert(erasures).values(user_key=user_key, asked_at=current_time()))


def pending_erasures(connection: Connection, node: str, limit: int | None = None) -> list[Erasure]:
    """Those that this node has not purged, oldest first."""
    done = int(read_state(connection, f"purged:{node}") or 0)
    query = select(erasures).where(erasures.c.key > done).order_by(erasures.c.key).limit(limit)
    return [Erasure(*row) for row in connection.execute(query)]


def finish_erasures(connection: Connection, node: str, up_to_key: int) -> None:
    """The latest always stays, so that a node which was down for long still sees that it must purge."""
    write_state(connection, f"purged:{node}", str(up_to_key))
    latest = select(func.max(erasures.c.key)).scalar_subquery()
    connection.execute(
        delete(erasures).where(
            erasures.c.key <= up_to_key,
            erasures.c.key < latest,
            erasures.c.asked_at < current_time() - _KEPT_FOR,
        )
    )
