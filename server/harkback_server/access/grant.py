"""What an API key allows."""

from dataclasses import dataclass
from enum import IntEnum

from harkback_server.turns import DEFAULT_TENANT


class Scope(IntEnum):
    """Each includes those below it."""

    READ = 1
    WRITE = 2
    ADMIN = 3


@dataclass(frozen=True, slots=True)
class Grant:
    tenant: str = DEFAULT_TENANT
    scope: Scope = Scope.ADMIN
    user_id: str = ""  # empty: every user of the tenant


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    label: str
    grant: Grant
    created_at: int
    revoked: bool
