"""Recall and Remember while a purge builds the vector index and the graph afresh."""

import itertools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from bench.measuring import Row, figure, milliseconds, spread
from bench.scale.sizes import TURNS_A_USER
from bench.stores.shelf import Shelf, user_name
from tests.servers import Server

_ACTIVE_USERS = 20


def during_a_purge(shelf: Shelf, most: int) -> Iterator[Row]:
    turns = most
    users = [user_name(number) for number in range(1, _ACTIVE_USERS + 1)]
    with (
        shelf.copy(turns, turns // TURNS_A_USER) as folder,
        Server(folder).start() as server,
        server.client(timeout=3600) as client,
        ThreadPoolExecutor() as threads,
    ):
        for user in users:
            client.remember(user, "call", shelf.queries[:4])
            client.brief(user)
        client.flush()
        client.delete_user(user_name())
        purge = threads.submit(milliseconds, client.flush, user_name(_ACTIVE_USERS + 1))

        def until_done(work: Callable[[str, str], object], pause: float) -> Future[list[float]]:
            def repeat() -> Iterator[float]:
                for user, text in zip(itertools.cycle(users), itertools.cycle(shelf.queries)):
                    if purge.done():
                        return
                    yield milliseconds(work, user, text)
                    time.sleep(pause)

            return threads.submit(list, repeat())

        recalls = until_done(client.recall, 0.02)
        writes = until_done(lambda user, text: client.remember(user, "call", [text]), 0.25)
        yield f"a purge of a store of {turns:,} turns", f"{purge.result() / 1000:.0f} s"
        yield (
            "`Recall` meanwhile, p50 / p95 / p99 / longest",
            f"{spread(recalls.result(), (50, 95, 99, 100))} ms",
        )
        yield (
            "the longest `Remember` meanwhile",
            f"{figure(max(writes.result()))} ms",
        )
