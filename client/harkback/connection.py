"""What both clients share: the address, the key, the channel's options and the lookup of methods."""

import hashlib
import json
import os
import threading
from pathlib import Path
from typing import Any, Generic, TypeVar

import grpc
from google.protobuf.message import Message

from harkback.exchange import NO_DEADLINE, Exchange

DEFAULT_SERVER = "127.0.0.1:7411"
DEFAULT_TIMEOUT = 30.0

# Every write is safe to repeat: it carries its ids and a request id. The service says when not to retry.
_RETRIES = {
    "maxAttempts": 5,
    "initialBackoff": "0.1s",
    "maxBackoff": "2s",
    "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"],
}
_OPTIONS = [
    ("grpc.service_config", json.dumps({"methodConfig": [{"name": [{}], "retryPolicy": _RETRIES}]})),
    ("grpc.per_rpc_retry_buffer_size", 32 << 20),
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A new client connects at once, whatever back-off an older one has run into.
    ("grpc.use_local_subchannel_pool", 1),
]

Channel = TypeVar("Channel", grpc.Channel, grpc.aio.Channel)


class Connection(Generic[Channel]):
    _grpc: Any  # `grpc` or `grpc.aio`

    def __init__(
        self,
        server: str | None = None,
        *,
        key: str | None = None,
        tls: bool | str | Path = False,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        """Connects when first used.

        Args:
            server: `host:port`. By default `HARKBACK_SERVER`, else 127.0.0.1:7411.
            key: An API key. By default `HARKBACK_KEY`.
            tls: True to trust the public authorities, or the path of a PEM certificate to trust.
            timeout: Seconds that a call may take with its retries, unless it is given its own.
        """
        self.server = server or os.environ.get("HARKBACK_SERVER") or DEFAULT_SERVER
        self.timeout = timeout
        self.tls = tls
        self.key = (os.environ.get("HARKBACK_KEY", "") if key is None else key).strip()
        if not (self.key.isascii() and self.key.isprintable()):
            raise ValueError("the API key has characters that no key has")
        self._channel: Channel | None = None
        self._connecting = threading.Lock()
        self._methods: dict[type[Message], Any] = {}

    @property
    def channel(self) -> Channel:
        # Made on first use, since an async channel belongs to the event loop that is running then.
        with self._connecting:
            if self._channel is None and self.tls:
                roots = None if self.tls is True else Path(self.tls).read_bytes()
                self._channel = self._grpc.secure_channel(
                    self.server, grpc.ssl_channel_credentials(roots), _OPTIONS
                )
            elif self._channel is None:
                self._channel = self._grpc.insecure_channel(self.server, _OPTIONS)
        assert self._channel is not None
        return self._channel

    def metadata(self, user_id: str = "") -> tuple[tuple[str, str], ...]:
        """The headers of a call. A proxy hashes `harkback-user` to keep a user on one node."""
        headers = []
        if user_id:
            headers.append(("harkback-user", hashlib.sha256(user_id.encode()).hexdigest()[:32]))
        if self.key:
            headers.append(("authorization", f"Bearer {self.key}"))
        return tuple(headers)

    def _start(self, exchange: Exchange[Any]) -> Any:
        request = exchange.request
        timeout = self.timeout if exchange.timeout is None else exchange.timeout
        return self._method(exchange.response)(
            request if isinstance(request, Message) else iter(request),
            timeout=None if timeout == NO_DEADLINE else timeout,
            metadata=self.metadata(exchange.user_id or getattr(request, "user_id", "")),
        )

    def _method(self, response: type[Message]) -> Any:
        if response not in self._methods:
            [method] = [
                method
                for service in response.DESCRIPTOR.file.services_by_name.values()
                for method in service.methods
                if method.output_type is response.DESCRIPTOR
            ]
            sides = (
                "stream" if many else "unary" for many in (method.client_streaming, method.server_streaming)
            )
            self._methods[response] = getattr(self.channel, "_".join(sides))(
                f"/{method.containing_service.full_name}/{method.name}",
                request_serializer=lambda request: request.SerializeToString(),
                response_deserializer=response.FromString,
            )
        return self._methods[response]


def turn_page(request: Any, response: Any) -> bool:
    """Points the request at the next page, if there is one."""
    token = getattr(response, "next_page_token", "")
    if token:
        request.page_token = token
    return bool(token)
