"""Errors as gRPC statuses with rich details."""

import errno
import logging

import grpc
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2

from harkback.v1 import core_pb2
from harkback_server import errors
from harkback_server.logs import describe_failure

log = logging.getLogger(__name__)

_Code = grpc.StatusCode
_STATUSES: dict[type[Exception], tuple[grpc.StatusCode, core_pb2.ErrorReason.ValueType]] = {
    errors.InvalidInputError: (_Code.INVALID_ARGUMENT, core_pb2.ERROR_REASON_INVALID_INPUT),
    errors.LimitReachedError: (_Code.RESOURCE_EXHAUSTED, core_pb2.ERROR_REASON_LIMIT_REACHED),
    errors.NotFoundError: (_Code.NOT_FOUND, core_pb2.ERROR_REASON_NOT_FOUND),
    errors.UnavailableError: (_Code.UNAVAILABLE, core_pb2.ERROR_REASON_UNAVAILABLE),
    errors.BusyError: (_Code.RESOURCE_EXHAUSTED, core_pb2.ERROR_REASON_BUSY),
    errors.BadKeyError: (_Code.UNAUTHENTICATED, core_pb2.ERROR_REASON_BAD_KEY),
    errors.NotAllowedError: (_Code.PERMISSION_DENIED, core_pb2.ERROR_REASON_NOT_ALLOWED),
    errors.SetupError: (_Code.FAILED_PRECONDITION, core_pb2.ERROR_REASON_SETUP),
}
# A status travels in headers, twice and escaped, and clients refuse more than 8 KiB of them.
_MOST_MESSAGE_BYTES = 1200


def status_of(
    error: Exception, method: str
) -> tuple[grpc.StatusCode, str, tuple[tuple[str, str | bytes], ...]]:
    """The code, the message and the trailing headers."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        error = errors.UnavailableError("the service's disk is full")
    known = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), None)
    code, reason = known or (_Code.INTERNAL, core_pb2.ERROR_REASON_INTERNAL)
    if known is None:
        log.error("a request failed", extra={"method": method, **describe_failure(error)})
    message = _shortened(
        str(error) if known else f"{type(error).__name__} in the service; its log has the trace"
    )

    details: list[Message] = [
        error_details_pb2.ErrorInfo(reason=core_pb2.ErrorReason.Name(reason), domain="harkback")
    ]
    trailers: list[tuple[str, str | bytes]] = []
    if isinstance(error, errors.InvalidInputError) and error.field:
        violation = {"field": error.field[:200], "description": _shortened(error.message)[:200]}
        details.append(error_details_pb2.BadRequest(field_violations=[violation]))
    elif isinstance(error, errors.BusyError):
        milliseconds = round(error.retry_after * 1000)
        details.append(retry := error_details_pb2.RetryInfo())
        retry.retry_delay.FromMilliseconds(milliseconds)
        trailers.append(("grpc-retry-pushback-ms", str(milliseconds)))
    elif isinstance(error, errors.LimitReachedError):
        trailers.append(("grpc-retry-pushback-ms", "-1"))  # gRPC's way to say: do not retry

    status = status_pb2.Status(code=code.value[0], message=message)
    for detail in details:
        status.details.add().Pack(detail)
    return code, message, (*trailers, ("grpc-status-details-bin", status.SerializeToString()))


def _shortened(message: str) -> str:
    return message.encode(errors="replace")[:_MOST_MESSAGE_BYTES].decode(errors="ignore")
