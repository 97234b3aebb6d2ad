"""The other end of one request: who it is, what it may do, and whether it is still waiting."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import grpc

from harkback_server.access.grant import Grant, Scope
from harkback_server.access.keyring import Keyring
from harkback_server.access.rate import RateLimit
from harkback_server.errors import NotAllowedError
from harkback_server.limits import Limits
from harkback_server.rpc.lanes import Lane, Lanes
from harkback_server.turns import DEFAULT_TENANT, UserName

T = TypeVar("T")


@dataclass(frozen=True)
class Gate:
    """What every request to one listener passes through."""

    keyring: Keyring
    limits: Limits
    rate: RateLimit
    lanes: Lanes
    is_owner: bool


class Caller:
    def __init__(self, gate: Gate, context: grpc.aio.ServicerContext[Any, Any]) -> None:
        self._gate = gate
        headers: Any = context.invocation_metadata() or ()
        authorization = next((value for name, value in headers if name == "authorization"), "")
        self._secret: str = authorization.rpartition(" ")[2]
        remaining: float | None = context.time_remaining()
        self.deadline = None if remaining is None else time.monotonic() + remaining
        self.waiting = True  # false once the request has been answered or cancelled
        grant = self._grant()
        self.tenant, self.only_user = grant.tenant, grant.user_id

    def require(self, scope: Scope) -> None:
        if self._grant().scope < scope:
            raise NotAllowedError(f"this needs a key with the {scope.name.lower()} scope")

    def user(self, user_id: str) -> UserName:
        """The only way to name a user. A stream asks for each message, and so notices a revoked key."""
        self._gate.limits.id(user_id, "user_id")
        if self._grant().user_id not in ("", user_id):
            raise NotAllowedError("this key is for another user", "user_id")
        return UserName(self.tenant, user_id)

    def whole_tenant(self) -> str:
        if self.only_user:
            raise NotAllowedError("this key is for one user only")
        return self.tenant

    def require_operator(self) -> None:
        """For work on the whole store."""
        self.require(Scope.ADMIN)
        if self.whole_tenant() != DEFAULT_TENANT:
            raise NotAllowedError(f"this needs an admin key of the tenant `{DEFAULT_TENANT}`")

    async def run(self, lane: Lane, function: Callable[..., T], *arguments: object) -> T:
        """Runs blocking work off the event loop. It counts toward the tenant's rate."""
        self._gate.rate.take(self.tenant)
        return await self._gate.lanes.run(lane, self.tenant, function, *arguments)

    async def go_on(self, lane: Lane, function: Callable[..., T], *arguments: object) -> T:
        """As `run`, for a further step of a request that has been admitted."""
        return await self._gate.lanes.run(lane, self.tenant, function, *arguments)

    def _grant(self) -> Grant:
        return self._gate.keyring.grant_for(self._secret, self._gate.is_owner)
