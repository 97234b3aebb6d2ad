"""The sync and the async client. They have the same methods, which are in `harkback.calls`."""

from collections.abc import AsyncIterator, Iterator
from typing import Self, cast

import grpc
from google.protobuf.message import Message

from harkback.calls.admin import AdminCalls
from harkback.calls.call import CallCalls
from harkback.calls.fact import FactCalls
from harkback.calls.graph import GraphCalls
from harkback.calls.linking import LinkingCalls
from harkback.calls.memory import MemoryCalls
from harkback.calls.record import RecordCalls
from harkback.connection import Connection, turn_page
from harkback.errors import from_rpc_error
from harkback.exchange import Awaiting, Blocking, Exchange, Listing, R, T


class Calls(MemoryCalls, AdminCalls, CallCalls, FactCalls, GraphCalls, LinkingCalls, RecordCalls):
    """Every call of every service."""


class Client(Connection[grpc.Channel], Blocking, Calls):
    """Blocks until the answer comes. Safe to share between threads. Failures raise `HarkbackError`."""

    _grpc = grpc

    def close(self) -> None:
        if self._channel is not None:
            self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def _single(self, exchange: Exchange[R]) -> R:
        try:
            return cast(R, self._start(exchange))
        except grpc.RpcError as error:
            raise from_rpc_error(error, self.server) from None

    def _many(self, listing: Listing[T]) -> Iterator[T]:
        try:
            while isinstance(answer := self._start(listing.exchange), Message):
                yield from listing.items(answer)
                if not turn_page(listing.exchange.request, answer):
                    return
            try:
                for response in answer:
                    yield from listing.items(response)
            finally:
                answer.cancel()
        except grpc.RpcError as error:
            raise from_rpc_error(error, self.server) from None


class AsyncClient(Connection[grpc.aio.Channel], Awaiting, Calls):
    """The same calls, to await, or to follow with `async for`. Use it on one event loop."""

    _grpc = grpc.aio

    async def close(self) -> None:
        if self._channel is not None:
            await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.close()

    async def _single(self, exchange: Exchange[R]) -> R:
        try:
            return cast(R, await self._start(exchange))
        except grpc.RpcError as error:
            raise from_rpc_error(error, self.server) from None

    async def _many(self, listing: Listing[T]) -> AsyncIterator[T]:
        try:
            while isinstance(call := self._start(listing.exchange), grpc.aio.UnaryUnaryCall):
                page = await call
                for item in listing.items(page):
                    yield item
                if not turn_page(listing.exchange.request, page):
                    return
            try:
                async for response in call:
                    for item in listing.items(response):
                        yield item
            finally:
                call.cancel()
        except grpc.RpcError as error:
            raise from_rpc_error(error, self.server) from None
