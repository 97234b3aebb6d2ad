"""What the clients raise."""

from typing import Any

import grpc


class HarkbackError(Exception):
    """A call failed. `code` is its gRPC status, and the message names the cause."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def from_rpc_error(error: grpc.RpcError, server: str) -> HarkbackError:
    code, details = error.code(), error.details() or ""
    trailers: Any = error.trailing_metadata() or ()
    from_service = any(key == "grpc-status-details-bin" for key, _ in trailers)
    if code is grpc.StatusCode.UNAVAILABLE and not from_service:
        details = f"cannot reach Harkback at {server}; is `harkback serve` running? ({details})"
    elif code is grpc.StatusCode.DEADLINE_EXCEEDED:
        details = f"no answer from {server} before the deadline"
    return HarkbackError(code, details)
