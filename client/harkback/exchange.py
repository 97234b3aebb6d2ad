"""How a call is written once and serves both clients.

A method describes its call by returning an `Exchange` or a `Listing`. The decorators `single` and `many`
hand that to the client that it was reached through, which blocks or is awaited.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from dataclasses import dataclass
from functools import update_wrapper, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from google.protobuf.message import Message

P = ParamSpec("P")
R = TypeVar("R", bound=Message)
T = TypeVar("T")

NO_DEADLINE = float("inf")


@dataclass(frozen=True)
class Exchange(Generic[R]):
    """A call with one answer. The response's type identifies the method."""

    request: Message | Iterable[Message]  # several, for a method that takes a stream
    response: type[R]
    timeout: float | None = None  # seconds; None is the client's own
    user_id: str = ""  # for the routing header; by default the request's own


@dataclass(frozen=True)
class Listing(Generic[T]):
    """A call whose answer is a stream, or pages that are followed to the end."""

    exchange: Exchange[Any]
    items: Callable[[Any], Iterable[T]]  # of one response


class Blocking(ABC):
    @abstractmethod
    def _single(self, exchange: Exchange[R]) -> R: ...

    @abstractmethod
    def _many(self, listing: Listing[T]) -> Iterator[T]: ...


class Awaiting(ABC):
    @abstractmethod
    async def _single(self, exchange: Exchange[R]) -> R: ...

    @abstractmethod
    def _many(self, listing: Listing[T]) -> AsyncIterator[T]: ...


def _bind(describe: Callable[..., object], client: object, send: str) -> Callable[..., object]:
    method = describe.__get__(client)

    @wraps(method)
    def call(*arguments: object, **options: object) -> object:
        return getattr(client, send)(method(*arguments, **options))

    return call


class single(Generic[P, R]):
    def __init__(self, describe: Callable[Concatenate[Any, P], Exchange[R]]) -> None:
        self._describe = describe
        update_wrapper(self, describe)  # type: ignore[arg-type]

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, client: object, owner: type) -> object:
        return self if client is None else _bind(self._describe, client, "_single")


class many(Generic[P, T]):
    def __init__(self, describe: Callable[Concatenate[Any, P], Listing[T]]) -> None:
        self._describe = describe
        update_wrapper(self, describe)  # type: ignore[arg-type]

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, Iterator[T]]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, AsyncIterator[T]]: ...
    def __get__(self, client: object, owner: type) -> object:
        return self if client is None else _bind(self._describe, client, "_many")
