"""Ids of the writes already done, so that a late retry cannot undo what came after."""

import hashlib

import msgspec
from sqlalchemy import Connection, bindparam, delete, insert, select

from harkback_server.journal.prepared import Prepared
from harkback_server.journal.schema import requests
from harkback_server.turns import DAY, UserName, current_time

KEPT_FOR = 7 * DAY

_SEEN = Prepared(select(requests.c.seen_at).where(requests.c.digest == bindparam("digest")))
_ADD = Prepared(insert(requests))


def is_repeat(connection: Connection, name: UserName, kind: str, request_id: str) -> bool:
    """Records the request too, so ask within the transaction of its write."""
    if not request_id:
        return False
    identity = msgspec.json.encode((name.tenant, name.id, kind, request_id))
    digest = hashlib.blake2b(identity, digest_size=16).digest()
    if _SEEN.rows(connection, digest=digest):
        return True
    _ADD.write(connection, {"digest": digest, "seen_at": current_time()})
    return False


def drop_old_requests(connection: Connection) -> None:
    connection.execute(delete(requests).where(requests.c.seen_at < current_time() - KEPT_FOR))
