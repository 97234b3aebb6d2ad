"""The calls of AdminService."""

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
