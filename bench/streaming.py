"""From the final transcript to the context in hand, beside a plain Recall; and Recall among 200 open calls.

python -m bench.streaming [--turns 2000] [--rounds 200] [--calls 200]
"""

import argparse
import asyncio
import multiprocessing
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable
from datetime import UTC, datetime, timedelta
from multiprocessing.synchronize import Event
from pathlib import Path

import numpy as np

from harkback import AsyncClient, Client, LiveCall, Turn
from tests.servers import Server

USER = "caller"
PAUSE = 0.1  # seconds from the last interim transcript to the final one; real endpointing takes longer
INTERIM_EVERY = 0.25  # seconds, while a caller speaks
SPEAKING_SHARE = 1 / 3

PEOPLE = ["my sister Orla", "Dr Mensah", "my neighbour Piotr", "the landlord", "my son Tariq", "Aunt Mei"]
DEEDS = ["fixed", "lost", "ordered", "borrowed", "painted", "sold", "cleaned", "measured", "insured"]
THINGS = ["boiler", "bicycle", "passport", "piano", "greenhouse", "laptop", "kayak", "wardrobe", "camera"]
PLACES = ["Cork", "Leeds", "the market", "the clinic", "Lisbon", "the harbour", "the allotment"]


def fill(rng: random.Random, template: str) -> str:
    return template.format(*(rng.choice(words) for words in (PEOPLE, DEEDS, THINGS, PLACES)))


def question(rng: random.Random) -> str:
    return fill(rng, "Was it {0} who {1} the {2} near {3}?")


def store_history(client: Client, turns: int) -> None:
    rng = random.Random(0)
    for number in range(turns // 20):
        day = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=number)
        said = [
            Turn(fill(rng, template), role, said_at=day)  # type: ignore[arg-type]
            for _ in range(10)
            for role, template in (
                ("user", "I heard {0} {1} the {2} near {3}."),
                ("agent", "Was the {2} all right?"),
            )
        ]
        client.remember(USER, f"call-{number}", said)
        client.end_call(USER, f"call-{number}")
    client.flush(USER)


async def milliseconds(work: Awaitable[object]) -> float:
    await asyncio.sleep(PAUSE)
    started = time.perf_counter()
    await work
    return 1000 * (time.perf_counter() - started)


async def final_to_context(address: str, rounds: int) -> dict[str, list[float]]:
    """The four kinds take turns, so that they all meet the same noise."""
    rng, times = random.Random(1), defaultdict(list)
    with Client(address) as client:
        async with AsyncClient(address) as plain, LiveCall(USER, client=client, deadline=10) as call:
            await call.arecall(question(rng))
            await plain.recall(USER, question(rng))
            for _ in range(rounds):
                final = question(rng)
                call.hear(final.lower().rstrip("?"))
                times["last interim had the same words"].append(await milliseconds(call.arecall(final)))
                final = question(rng)
                call.hear(final.rpartition(" near")[0])
                times["last interim had other words"].append(await milliseconds(call.arecall(final)))
                times["no interim"].append(await milliseconds(call.arecall(question(rng))))
                times["plain Recall"].append(await milliseconds(plain.recall(USER, question(rng))))
    return times


def hold_calls(address: str, count: int, speaking: int, ready: Event, done: Event) -> None:
    rng = random.Random(2)
    with Client(address) as client:
        calls = [LiveCall(USER, client=client, deadline=60) for _ in range(count)]
        for call in calls:
            call.recall()
        ready.set()
        while not done.wait(INTERIM_EVERY / speaking if speaking else None):
            rng.choice(calls[:speaking]).hear(question(rng))
        for call in calls:
            call.close()


async def recall_among_calls(address: str, rounds: int, count: int, speaking: int) -> list[float]:
    spawn, rng = multiprocessing.get_context("spawn"), random.Random(3)
    ready, done = spawn.Event(), spawn.Event()
    agents = spawn.Process(target=hold_calls, args=(address, count, speaking, ready, done))
    agents.start()
    try:
        if not ready.wait(120):
            raise RuntimeError("the calls did not open")
        async with AsyncClient(address) as plain:
            await plain.recall(USER, question(rng))
            return [await milliseconds(plain.recall(USER, question(rng))) for _ in range(rounds)]
    finally:
        done.set()
        agents.join()


async def measure(address: str, rounds: int, calls: int) -> None:
    times = await final_to_context(address, rounds)
    for speaking in (0, round(calls * SPEAKING_SHARE)):
        name = f"plain Recall, {calls} calls open, {speaking} speaking"
        times[name] = await recall_among_calls(address, rounds, calls, speaking)
    print("| Case | p50 (ms) | p95 (ms) |\n|---|---|---|")
    for name, taken in times.items():
        print(f"| {name} | {np.percentile(taken, 50):.2f} | {np.percentile(taken, 95):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000, help="in the caller's history")
    parser.add_argument("--rounds", type=int, default=200, help="measurements of each case")
    parser.add_argument("--calls", type=int, default=200, help="open at once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder) / "data").start() as server:
        with server.client() as client:
            store_history(client, options.turns)
        asyncio.run(measure(server.address, options.rounds, options.calls))


if __name__ == "__main__":
    main()
