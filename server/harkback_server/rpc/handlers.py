"""Binds a servicer's methods to gRPC, behind the key check, the lanes and the mapping of errors.

A method is named as its call in snake case, takes `(request, caller)`, and is marked with `@rpc`. A plain
function or generator runs in its lane. One that takes a stream is `async`, and uses `caller.run`.
"""

import asyncio
import inspect
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from harkback_server import metrics
from harkback_server.access.grant import Scope
from harkback_server.rpc.caller import Caller, Gate
from harkback_server.rpc.decoding import SMALL_REQUEST, decode
from harkback_server.rpc.lanes import Lane
from harkback_server.rpc.status import status_of

F = TypeVar("F", bound=Callable[..., object])
_MODEST_REQUEST = 1 << 20  # bytes; it may be a live call's, and does not queue behind slow reads
Context = grpc.aio.ServicerContext[Any, Any]


@dataclass(frozen=True)
class _Terms:
    scope: Scope
    lane: Lane


def rpc(scope: Scope, lane: Lane = Lane.READ) -> Callable[[F], F]:
    def mark(method: F) -> F:
        method.terms = _Terms(scope, lane)  # type: ignore[attr-defined]
        return method

    return mark


def service_handler(service: ServiceDescriptor, servicer: object, gate: Gate) -> grpc.GenericRpcHandler:
    handlers = {
        method.name: _Method(method, getattr(servicer, _snake_case(method.name)), gate).handler()
        for method in service.methods
    }
    return grpc.method_handlers_generic_handler(service.full_name, handlers)


class _Method:
    def __init__(self, method: MethodDescriptor, function: Any, gate: Gate) -> None:
        self._method, self._function, self._gate = method, function, gate
        self._terms: _Terms = function.terms
        self._is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
        self._seconds = metrics.REQUEST_SECONDS.labels(method.name)

    def handler(self) -> "grpc.RpcMethodHandler[Any, Any]":
        method = self._method
        sides = ("stream" if many else "unary" for many in (method.client_streaming, method.server_streaming))
        handler: grpc.RpcMethodHandler[Any, Any] = getattr(grpc, f"{'_'.join(sides)}_rpc_method_handler")(
            self._handle, response_serializer=GetMessageClass(method.output_type).SerializeToString
        )
        return handler

    async def _handle(self, sent: Any, context: Context) -> object:
        started = time.perf_counter()
        try:
            return await self._admit(sent, context)
        except Exception as error:
            code, message, trailers = status_of(error, self._method.name)
            _drop_traces(error)
        finally:
            self._seconds.observe(time.perf_counter() - started)
        metrics.REQUEST_ERRORS.labels(self._method.name, code.name).inc()
        del sent  # the abort's own trace holds this frame
        return await context.abort(code, message, trailers)

    async def _admit(self, sent: Any, context: Context) -> object:
        """A request is decoded only once its key has been checked."""
        await _refresh_keys(self._gate)
        caller = Caller(self._gate, context)
        try:
            caller.require(self._terms.scope)
            many = self._method.client_streaming
            request = self._read_each(sent, caller) if many else await self._read(sent, caller)
            if not self._method.server_streaming:
                return await self._answer(request, caller)
            await self._answer_with_stream(request, caller, context)
            return None
        finally:
            caller.waiting = False

    async def _answer(self, request: object, caller: Caller) -> object:
        if self._is_async:
            return await self._function(request, caller)
        return await caller.run(self._terms.lane, self._function, request, caller)

    async def _answer_with_stream(self, request: object, caller: Caller, context: Context) -> None:
        if self._is_async:
            async with aclosing(self._function(request, caller)) as responses:
                async for response in responses:
                    await context.write(response)
        else:
            blocking = await caller.run(self._terms.lane, self._function, request, caller)
            while (response := await caller.go_on(self._terms.lane, next, blocking, None)) is not None:
                await context.write(response)

    async def _read(self, data: bytes, caller: Caller) -> Message:
        if len(data) <= SMALL_REQUEST:
            return decode(data, self._method.input_type, self._gate.limits)
        lane = Lane.WRITE if len(data) <= _MODEST_REQUEST else Lane.READ
        return await caller.go_on(lane, decode, data, self._method.input_type, self._gate.limits)

    async def _read_each(self, stream: AsyncIterator[bytes], caller: Caller) -> AsyncIterator[Message]:
        async for data in stream:
            await _refresh_keys(self._gate)
            yield await self._read(data, caller)


def _drop_traces(error: BaseException | None) -> None:
    """A trace holds the request, and a future holds the trace: a cycle that would keep them for long."""
    while error:
        error.__traceback__ = None
        error = error.__context__


async def _refresh_keys(gate: Gate) -> None:
    """So that a check of a key need not wait for another machine on the event loop."""
    if gate.keyring.would_wait:
        await asyncio.to_thread(gate.keyring.refresh)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()
