"""API keys. Only a digest of each is stored; a key is random, so a fast hash is enough."""

import hashlib
import secrets

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    LargeBinary,
    SmallInteger,
    Table,
    Text,
    insert,
    select,
    update,
)

from harkback_server.access.grant import Grant, Key, Scope
from harkback_server.journal.schema import metadata
from harkback_server.turns import current_time

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", LargeBinary, nullable=False),
    Column("label", Text, nullable=False),
    Column("tenant", Text, nullable=False),
    Column("scope", SmallInteger, nullable=False),
    Column("user_id", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("revoked", Boolean, nullable=False),
)


def key_digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def create_key(connection: Connection, grant: Grant, label: str = "") -> tuple[str, str]:
    """The key's id, and the key itself, which cannot be had again."""
    key_id = secrets.token_hex(4)
    secret = f"hb_{key_id}_{secrets.token_urlsafe(32)}"
    connection.execute(
        insert(api_keys).values(
            id=key_id,
            digest=key_digest(secret),
            label=label,
            tenant=grant.tenant,
            scope=grant.scope.value,
            user_id=grant.user_id,
            created_at=current_time(),
            revoked=False,
        )
    )
    return key_id, secret


def revoke_key(connection: Connection, key_id: str) -> bool:
    """The row stays, so that revoking the last key does not open the service to all."""
    return (
        connection.execute(update(api_keys).where(api_keys.c.id == key_id).values(revoked=True)).rowcount > 0
    )


def keys_by_digest(connection: Connection) -> dict[bytes, Key]:
    return {
        row.digest: Key(
            row.id, row.label, Grant(row.tenant, Scope(row.scope), row.user_id), row.created_at, row.revoked
        )
        for row in connection.execute(select(api_keys).order_by(api_keys.c.created_at))
    }
