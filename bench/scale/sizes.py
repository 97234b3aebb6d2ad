"""Recall as one history grows, and a store of many users."""

import random
import statistics
import subprocess
import time
from collections.abc import Iterator

import numpy as np

from bench.measuring import Row, children, disk_megabytes, figure, megabytes, milliseconds, spread
from bench.stores.shelf import Shelf, user_name
from harkback_server.evaluation.loading import user_id_of
from tests.servers import HARKBACK, Server

USER = user_name()
TURNS_A_USER = 100
_TAIL = (50, 95, 99)


def flatness(shelf: Shelf, most: int) -> Iterator[Row]:
    """The same questions are put to their own users, and to users who have those turns among many others."""
    asked = [
        (user_id_of(each), question.query, each.now) for each in shelf.locomo for question in each.questions
    ]
    with Server(shelf.seed_folder()).start() as server, server.client(timeout=600) as client:
        for each in shelf.locomo:
            client.brief(user_id_of(each))
        times = [milliseconds(client.recall, user, query, now=now) for user, query, now in asked]
    yield "`Recall`, LoCoMo users, p50 / p95 / p99", f"{spread(times, _TAIL)} ms"
    base = np.percentile(times, 95)
    for turns in (size for size in (10_000, 100_000, 1_000_000) if size <= most):
        with Server(shelf.store(turns)).start() as server, server.client(timeout=600) as client:
            first = milliseconds(client.recall, USER, "hello, what do you remember")
            times = [milliseconds(client.recall, USER, query, now=now) for _, query, now in asked]
            ratio = np.percentile(times, 95) / base
            yield (
                f"the same, one user with {turns:,} turns",
                f"{spread(times, _TAIL)} ms; p95 is {ratio:.1f} times that",
            )
            yield "its first `Recall`, and the footprint after", f"{figure(first)} ms; {_footprint(server)}"


def cold(shelf: Shelf, most: int) -> Iterator[Row]:
    """The first request to a new process, with the files in the system's cache."""
    times = []
    for query in shelf.queries[:5]:
        with Server(shelf.store(10_000)).start() as server, server.client() as client:
            client.status()
            times.append(milliseconds(client.recall, USER, query))
    yield "a cold 10,000-turn user's first `Recall`, median of 5", f"{figure(statistics.median(times))} ms"


def start(shelf: Shelf, most: int) -> Iterator[Row]:
    count, times = most // TURNS_A_USER, []
    for query in shelf.queries[:3]:
        server, started = Server(shelf.store(most, count)), time.perf_counter()
        with server.start(), server.client() as client:
            assert client.recall(USER, query, min_confidence=0).memories
            times.append(f"{time.perf_counter() - started:.1f}")
    yield (
        f"{count:,} users, {most:,} turns: from start to the first answer, three times",
        f"{', '.join(times)} s",
    )


def many_users(shelf: Shelf, most: int) -> Iterator[Row]:
    count, chance = most // TURNS_A_USER, random.Random(0)
    with Server(shelf.store(most, count)).start() as server, server.client() as client:
        users = chance.sample(range(count), count)
        times = [milliseconds(client.recall, user_name(n), chance.choice(shelf.queries)) for n in users]
        yield "each user's first `Recall`, p50 / p95 / p99", f"{spread(times, _TAIL)} ms"
        times = [
            milliseconds(client.recall, user_name(n), q)
            for n, q in zip(users[::-1], shelf.queries, strict=False)
        ]
        yield "a later one", f"{spread(times, _TAIL)} ms"
        yield "the footprint once every user has been asked about", _footprint(server)


def command_line(shelf: Shelf, most: int) -> Iterator[Row]:
    with Server(shelf.store(10_000)).start() as server:
        command = [*HARKBACK, "recall", "--user", USER, "--server", server.address]
        times = [
            milliseconds(subprocess.run, [*command, q], check=True, capture_output=True)
            for q in shelf.queries[:11]
        ]
    yield "`harkback recall --server`, whole process, median", f"{statistics.median(times) / 1000:.2f} s"


def _footprint(server: Server) -> str:
    disk = disk_megabytes(server.data)
    pids = [server.process.pid, *children(server.process.pid)]
    resident, own = (megabytes(pids, field) for field in ("VmRSS", "RssAnon"))
    return f"{own:,.0f} MB of memory ({resident:,.0f} with mapped files), {disk:,.0f} MB of disk"
