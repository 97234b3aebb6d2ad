"""The plain calls of CallService. Its stream is `harkback.LiveCall`."""

from harkback.exchange import Exchange, single
from harkback.v1 import call_pb2 as pb


class CallCalls:
    @single
    def get_time_zone(
        self, user_id: str, *, timeout: float | None = None
    ) -> Exchange[pb.GetTimeZoneResponse]:
        """The zone in which the user's dates are read and written."""
        return Exchange(pb.GetTimeZoneRequest(user_id=user_id), pb.GetTimeZoneResponse, timeout)
