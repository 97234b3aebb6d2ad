"""Failures that a caller can act on. Their messages reach the caller, and never the logs."""


class ServiceError(Exception):
    """`field` is the request field at fault, if one is."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message, field)
        self.message = message
        self.field = field

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class InvalidInputError(ServiceError):
    """The request is malformed, or past a limit on its size."""


class LimitReachedError(ServiceError):
    """The work was stopped at a limit of time, memory or rate."""


class NotFoundError(ServiceError):
    """The request names something that is not stored."""


class UnavailableError(ServiceError):
    """The same request may succeed later."""


class DiskFullError(UnavailableError):
    """A store was left alone, because a write to it might not fit."""


class SetupError(ServiceError):
    """The service cannot start; the message says what the operator should do."""


class BusyError(ServiceError):
    """The tenant is sending too much at once."""

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds


class BadKeyError(ServiceError):
    """The API key is missing, unknown or revoked."""


class NotAllowedError(ServiceError):
    """The key's scope or user does not cover the request."""


def cause_of(error: BaseException) -> str:
    """For the status. Another error's message may quote what a user said."""
    return error.message if isinstance(error, ServiceError) else type(error).__name__
