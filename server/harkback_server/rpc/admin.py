"""AdminService."""

import tempfile
from collections.abc import AsyncIterator, Iterator
from importlib.metadata import version
from typing import IO

from harkback.v1 import admin_pb2 as pb
from harkback_server import repair
from harkback_server.access.grant import Scope
from harkback_server.forgetting import delete_user
from harkback_server.journal.turns import count_turns
from harkback_server.journal.users import find_user, latest_changes, list_users
from harkback_server.portability.exporting import export_user
from harkback_server.portability.importing import import_user
from harkback_server.rpc import wire
from harkback_server.rpc.caller import Caller
from harkback_server.rpc.handlers import rpc
from harkback_server.rpc.lanes import Lane
from harkback_server.service import Service


class AdminServicer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._version = version("harkback")

    @rpc(Scope.WRITE, Lane.WAIT)
    def flush(self, request: pb.FlushRequest, caller: Caller) -> pb.FlushResponse:
        self._service.housekeeping.flush(self._user_keys(request.user_id, caller), lambda: caller.waiting)
        return pb.FlushResponse()

    @rpc(Scope.ADMIN, Lane.BULK)
    def delete_user(self, request: pb.DeleteUserRequest, caller: Caller) -> pb.DeleteUserResponse:
        request_id = wire.read_request_id(request.request_id, self._service.limits)
        turn_count = delete_user(self._service, caller.user(request.user_id), request.dry_run, request_id)
        return pb.DeleteUserResponse(existed=turn_count is not None, turn_count=turn_count or 0)

    @rpc(Scope.READ)
    def list_users(self, request: pb.ListUsersRequest, caller: Caller) -> pb.ListUsersResponse:
        tenant, size = caller.whole_tenant(), wire.read_page_size(request.page_size)
        after = wire.read_page_token(request.page_token, str) or ""
        with self._service.journal.read() as connection:
            users, token = wire.page(
                list_users(connection, tenant, after, size + 1), size, lambda user: user.name.id
            )
            messages = [
                pb.User(
                    id=user.name.id, time_zone=user.time_zone, turn_count=count_turns(connection, user.key)
                )
                for user in users
            ]
        return pb.ListUsersResponse(users=messages, next_page_token=token)

    @rpc(Scope.READ)
    def get_status(self, request: pb.GetStatusRequest, caller: Caller) -> pb.GetStatusResponse:
        service = self._service
        stages = service.indexer.stages
        return pb.GetStatusResponse(
            version=self._version,
            embedding_model=service.spaces.active.settings.model,
            indexing_lag=sum(
                service.indexer.lag(key, stages) for key in self._user_keys(request.user_id, caller)
            ),
            problems=service.problems(),
        )

    @rpc(Scope.READ, Lane.BULK)
    def export_user(self, request: pb.ExportUserRequest, caller: Caller) -> Iterator[pb.ExportUserResponse]:
        # Through a file, so that a slow reader holds no transaction open.
        with self._nameless_file() as file:
            export_user(self._service.journal, caller.user(request.user_id), file)
            file.seek(0)
            while data := file.read(1 << 20):
                caller.require(Scope.READ)
                yield pb.ExportUserResponse(data=data)

    @rpc(Scope.ADMIN)
    async def import_user(
        self, requests: AsyncIterator[pb.ImportUserRequest], caller: Caller
    ) -> pb.ImportUserResponse:
        user_id = None
        with self._nameless_file() as file:
            async for request in requests:
                if user_id is None and (user_id := request.user_id):
                    caller.user(user_id)
                await caller.go_on(Lane.BULK, file.write, request.data)
            file.seek(0)
            name, turn_count = await caller.run(
                Lane.BULK, import_user, self._service, file, lambda own_id: caller.user(user_id or own_id)
            )
        return pb.ImportUserResponse(user_id=name.id, turn_count=turn_count)

    @rpc(Scope.ADMIN, Lane.WAIT)
    def check(self, request: pb.CheckRequest, caller: Caller) -> pb.CheckResponse:
        caller.require_operator()
        if damage := self._service.journal.damage():
            return pb.CheckResponse(journal_damage=damage)
        user_count, found = repair.check(self._service, not request.dry_run, lambda: caller.waiting)
        findings = [pb.Finding(store=each.store, user_count=each.user_count) for each in found]
        return pb.CheckResponse(user_count=user_count, findings=findings)

    @rpc(Scope.ADMIN, Lane.WAIT)
    def reindex(self, request: pb.ReindexRequest, caller: Caller) -> pb.ReindexResponse:
        caller.require_operator()
        repair.reindex(self._service, request.afresh, lambda: caller.waiting)
        return pb.ReindexResponse()

    def _nameless_file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._service.settings.data)

    def _user_keys(self, user_id: str, caller: Caller) -> list[int]:
        """One user's, or those of everyone whom the caller's key covers."""
        with self._service.journal.read() as connection:
            if user_id := user_id or caller.only_user:
                user = find_user(connection, caller.user(user_id))
                return [user.key] if user else []
            return list(latest_changes(connection, caller.tenant))
