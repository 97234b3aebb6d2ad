"""Binds a servicer's methods to gRPC, behind the key check, the lanes and the mapping of errors.

A method is named as its call in snake case, takes `(request, caller)`, and is marked with `@rpc`. A plain
function or generator runs in its lane. One that takes a stream is `async`, and uses `caller.run`.
"""

import asyncio
import inspect
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from harkback_server import metrics
from harkback_server.access.grant import Scope
from harkback_server.rpc.caller import Caller, Gate
from harkback_server.rpc.lanes import Lane
from harkback_server.rpc.status import status_of

F = TypeVar("F", bound=Callable[..., object])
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
        method.name: _method_handler(method, getattr(servicer, _snake_case(method.name)), gate)
        for method in service.methods
    }
    return grpc.method_handlers_generic_handler(service.full_name, handlers)


def _method_handler(method: MethodDescriptor, function: Any, gate: Gate) -> "grpc.RpcMethodHandler[Any, Any]":
    terms: _Terms = function.terms
    is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    seconds = metrics.REQUEST_SECONDS.labels(method.name)

    @asynccontextmanager
    async def admitted(context: Context) -> AsyncIterator[Caller]:
        started, caller = time.perf_counter(), None
        try:
            await _refresh_keys(gate)
            caller = Caller(gate, context)
            caller.require(terms.scope)
            yield caller
        except Exception as error:
            code, message, trailers = status_of(error, method.name)
            metrics.REQUEST_ERRORS.labels(method.name, code.name).inc()
            await context.abort(code, message, trailers)
        finally:
            seconds.observe(time.perf_counter() - started)
            if caller:
                caller.waiting = False

    def received(request: Any) -> Any:
        return _with_fresh_keys(request, gate) if method.client_streaming else request

    async def answer(request: object, context: Context) -> object:
        request = received(request)
        async with admitted(context) as caller:
            return await (
                function(request, caller) if is_async else caller.run(terms.lane, function, request, caller)
            )

    async def answer_with_stream(request: object, context: Context) -> None:
        request = received(request)
        async with admitted(context) as caller:
            if is_async:
                async with aclosing(function(request, caller)) as responses:
                    async for response in responses:
                        await context.write(response)
            else:
                blocking = await caller.run(terms.lane, function, request, caller)
                while (response := await caller.go_on(terms.lane, next, blocking, None)) is not None:
                    await context.write(response)

    sides = "_".join(
        "stream" if many else "unary" for many in (method.client_streaming, method.server_streaming)
    )
    handler: grpc.RpcMethodHandler[Any, Any] = getattr(grpc, f"{sides}_rpc_method_handler")(
        answer_with_stream if method.server_streaming else answer,
        request_deserializer=GetMessageClass(method.input_type).FromString,
        response_serializer=GetMessageClass(method.output_type).SerializeToString,
    )
    return handler


async def _refresh_keys(gate: Gate) -> None:
    """So that a check of a key need not wait for another machine on the event loop."""
    if gate.keyring.would_wait:
        await asyncio.to_thread(gate.keyring.refresh)


async def _with_fresh_keys(requests: AsyncIterator[object], gate: Gate) -> AsyncIterator[object]:
    async for request in requests:
        await _refresh_keys(gate)
        yield request


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()
