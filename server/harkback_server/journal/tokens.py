"""The LLM tokens that distillation has spent. Each user has a count, so that users' writes never collide."""

from sqlalchemy import Connection, select

from harkback_server.journal.schema import state
from harkback_server.journal.state import read_state, write_state
from harkback_server.turns import User


def spend_tokens(connection: Connection, user: User, tokens: int) -> None:
    name = f"{_prefix(user.name.tenant)}{user.key}"
    write_state(connection, name, str(int(read_state(connection, name) or 0) + tokens))


def tokens_spent(connection: Connection, tenant: str) -> int:
    """Deleted users' tokens still count."""
    counts = select(state.c.value).where(state.c.name.startswith(_prefix(tenant)))
    return sum(map(int, connection.scalars(counts)))


def _prefix(tenant: str) -> str:
    return f"distiller tokens {tenant.encode().hex()} "
