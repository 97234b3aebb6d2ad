"""Turns the key of a request into what it allows."""

import threading
import time

from harkback_server.access.grant import Grant, Key
from harkback_server.errors import BadKeyError, UnavailableError
from harkback_server.journal.database import Journal
from harkback_server.journal.keys import key_digest, keys_by_digest

# A new or revoked key takes effect on every node within this time.
FRESH_SECONDS = 0.5


class Keyring:
    """Until the first key is made, every request is the default tenant's administrator."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._keys: dict[bytes, Key] = {}
        self._read_at = -FRESH_SECONDS
        self._failure = ""
        self._reading = threading.Lock()

    @property
    def has_keys(self) -> bool:
        return bool(self._current())

    def grant_for(self, secret: str, is_owner: bool = False) -> Grant:
        """`is_owner`: the request comes from the process that opened the data folder, and needs no key."""
        keys = self._current()
        if not keys or (is_owner and not secret):
            return Grant()
        if not secret:
            raise BadKeyError("this service needs an API key, sent as the header `authorization: Bearer KEY`")
        key = keys.get(key_digest(secret))
        if key is None or key.revoked:
            raise BadKeyError("the API key is unknown or revoked")
        return key.grant

    @property
    def would_wait(self) -> bool:
        """Whether the next check has to ask another machine."""
        return self._journal.is_shared and time.monotonic() - self._read_at >= FRESH_SECONDS

    def refresh(self) -> None:
        with self._reading:
            now = time.monotonic()
            if now - self._read_at >= FRESH_SECONDS:
                try:
                    with self._journal.read() as connection:
                        self._keys, self._failure = keys_by_digest(connection), ""
                    self._read_at = max(now, time.monotonic() - FRESH_SECONDS / 2)  # it may have been slow
                except UnavailableError as error:
                    self._failure, self._read_at = error.message, time.monotonic()

    def _current(self) -> dict[bytes, Key]:
        if time.monotonic() - self._read_at >= FRESH_SECONDS:
            self.refresh()
        if self._failure:
            raise UnavailableError(self._failure)
        return self._keys
