"""A hundred calls in progress, alone and during a bulk import."""

import asyncio
import random
import subprocess
import time
from collections.abc import Iterator, Sequence

from bench.measuring import Row, children, cpu_seconds, megabytes, spread
from bench.stores.shelf import Shelf, user_name
from harkback import Client, LiveCall
from tests.servers import HARKBACK, Server

_CALLS, _TURNS_A_USER = 100, 1_000
_SECONDS = 40
_TURN_SECONDS, _INTERIMS = 5.0, 10
_IMPORTED = "imported"


def during_an_import(shelf: Shelf, most: int) -> Iterator[Row]:
    with (
        shelf.copy(_CALLS * _TURNS_A_USER, _CALLS) as folder,
        Server(folder).start() as server,
        server.client(timeout=600) as client,
    ):
        client.remember("warm-up", "call", shelf.queries[:256])
        client.flush()
        yield from _measure(f"{_CALLS} live calls", server, client, shelf.queries[::2])
        files = sorted((shelf.data / "longmemeval").glob("*.json.gz"))
        importer = subprocess.Popen(
            [*HARKBACK, "import", *files, "--user", _IMPORTED, "--server", server.address],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            yield from _measure("the same during a bulk import", server, client, shelf.queries[1::2])
            assert client.status(_IMPORTED).indexing_lag, "the import must outlast the calls"
        finally:
            importer.kill()
            importer.wait()
        assert '"level": "error"' not in server.log.read_text()


def _measure(title: str, server: Server, client: Client, sayings: Sequence[str]) -> Iterator[Row]:
    calls = [LiveCall(user_name(number), client=client, deadline=5) for number in range(_CALLS)]
    for call in calls:
        call.recall()
    pids = [server.process.pid], children(server.process.pid)
    before, started = list(map(cpu_seconds, pids)), time.monotonic()

    async def all_calls() -> list[list[float]]:
        return await asyncio.gather(*(_talk(call, sayings, random.Random(n)) for n, call in enumerate(calls)))

    times = [each for of_call in asyncio.run(all_calls()) for each in of_call]
    cores = [
        (cpu_seconds(some) - then) / (time.monotonic() - started)
        for some, then in zip(pids, before, strict=True)
    ]
    memory = [megabytes(some, "RssAnon") for some in pids]
    lag = sum(client.status(call.user_id).indexing_lag for call in calls)
    for call in calls:
        call.close()
    errors = sum(call.missed_deadlines + len(call.losses) for call in calls)
    yield (
        f"{title}: final transcript, p50 / p95 / p99",
        f"{spread(times, (50, 95, 99))} ms; {errors} errors in {len(times)} turns, {lag} yet to be indexed",
    )
    yield (
        "cores and memory: the server; its child processes",
        "; ".join(f"{a:.2f}, {b:,.0f} MB" for a, b in zip(cores, memory, strict=True)),
    )


async def _talk(call: LiveCall, sayings: Sequence[str], chance: random.Random) -> list[float]:
    """Interims grow word by word but never reach the last, so no final transcript is answered ahead."""
    times = []
    await asyncio.sleep(chance.uniform(0, _TURN_SECONDS))
    for _ in range(round(_SECONDS / _TURN_SECONDS)):
        words = chance.choice(sayings).split()
        for step in range(1, _INTERIMS + 1):
            call.hear(" ".join(words[: step * len(words) // (_INTERIMS + 1)]))
            await asyncio.sleep(_TURN_SECONDS / _INTERIMS)
        started = time.perf_counter()
        await call.arecall(" ".join(words))
        times.append(1000 * (time.perf_counter() - started))
        call.user_said(" ".join(words))
    return times
