"""The calls of AdminService."""

from typing import IO

from harkback.exchange import NO_DEADLINE, Exchange, Listing, many, single
from harkback.turns import new_id
from harkback.v1 import admin_pb2 as pb


class AdminCalls:
    @single
    def flush(self, user_id: str = "", *, timeout: float = NO_DEADLINE) -> Exchange[pb.FlushResponse]:
        """Waits until all that was acknowledged is indexed, distilled and erased, for one user or all."""
        return Exchange(pb.FlushRequest(user_id=user_id), pb.FlushResponse, timeout)

    @single
    def delete_user(
        self, user_id: str, *, dry_run: bool = False, timeout: float | None = None
    ) -> Exchange[pb.DeleteUserResponse]:
        """Removes everything of a user's. The id can be used again."""
        request = pb.DeleteUserRequest(user_id=user_id, dry_run=dry_run, request_id=new_id())
        return Exchange(request, pb.DeleteUserResponse, timeout)

    @many
    def list_users(self, *, timeout: float | None = None) -> Listing[pb.User]:
        """By id."""
        request = pb.ListUsersRequest(page_size=1000)
        return Listing(Exchange(request, pb.ListUsersResponse, timeout), lambda page: page.users)

    @single
    def status(self, user_id: str = "", *, timeout: float | None = None) -> Exchange[pb.GetStatusResponse]:
        """The indexing lag, of one user or all, and anything that is wrong."""
        return Exchange(pb.GetStatusRequest(user_id=user_id), pb.GetStatusResponse, timeout)

    @many
    def export_user(self, user_id: str, *, timeout: float = NO_DEADLINE) -> Listing[bytes]:
        """A whole user as JSON Lines, in pieces: `file.writelines(client.export_user(...))`."""
        request = pb.ExportUserRequest(user_id=user_id)
        return Listing(Exchange(request, pb.ExportUserResponse, timeout), lambda piece: [piece.data])

    @single
    def import_user(
        self, file: IO[bytes], *, user_id: str = "", timeout: float = NO_DEADLINE
    ) -> Exchange[pb.ImportUserResponse]:
        """Creates a user from an export, whole or not at all. By default they get the id in the file."""
        pieces = (
            pb.ImportUserRequest(user_id=user_id, data=data) for data in iter(lambda: file.read(1 << 20), b"")
        )
        return Exchange(pieces, pb.ImportUserResponse, timeout, user_id)

    @single
    def check(self, *, dry_run: bool = False, timeout: float = NO_DEADLINE) -> Exchange[pb.CheckResponse]:
        """Compares Qdrant and Kuzu with the journal, and rebuilds what differs."""
        return Exchange(pb.CheckRequest(dry_run=dry_run), pb.CheckResponse, timeout)

    @single
    def reindex(self, *, afresh: bool = False, timeout: float = NO_DEADLINE) -> Exchange[pb.ReindexResponse]:
        """Waits until every tenant is indexed with the model in the settings."""
        return Exchange(pb.ReindexRequest(afresh=afresh), pb.ReindexResponse, timeout)
