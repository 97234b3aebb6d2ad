"""A rate limit for each tenant."""

import time

from harkback_server.errors import BusyError


class RateLimit:
    """A token bucket that holds one second's worth. Used from the event loop only."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._buckets: dict[str, tuple[float, float]] = {}  # tokens, and when they were counted

    def take(self, tenant: str) -> None:
        now, size = time.monotonic(), max(self._per_second, 1.0)
        tokens, counted_at = self._buckets.get(tenant, (size, now))
        tokens = min(size, tokens + (now - counted_at) * self._per_second)
        if tokens < 1:
            raise BusyError(
                f"over the limit of {self._per_second:g} requests a second (limits.requests_per_second)",
                retry_after=max((1 - tokens) / self._per_second, 0.1),
            )
        self._buckets[tenant] = (tokens - 1, now)
