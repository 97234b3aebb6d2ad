"""The median time of every RPC through the sync client, the async client and the command line.

python -m bench.sweep DATA [--turns 1000 10000 100000] [--skip Check]

A listing is timed to its first item. A command is timed once, as a whole process.
"""

import argparse
import asyncio
import inspect
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator
from itertools import cycle, islice

from bench.measuring import figure, milliseconds, print_table
from bench.stores.shelf import Shelf, add_arguments
from bench.sweep.probes import CALL, FEW, PROBES, SMALL_USER, USER, Probe, Round
from harkback import AsyncClient, Client, HarkbackError, LiveCall, Turn
from tests.servers import HARKBACK, Server

_FRIENDS = ("Odalys", "Fintan", "Marisol", "Tobiah", "Ngozi", "Leopold", "Isaura")
_COLLEAGUES = ("Bartek", "Yevgenia", "Cormac", "Hyacinth", "Kwabena", "Philippa", "Ruairi")


def prepare(client: Client, queries: list[str]) -> list[Round]:
    """Adds what the probes change. A query comes once, so nothing that is kept from one can serve another."""
    said = [f"My friend {a} met my colleague {b}." for a, b in zip(_FRIENDS, _COLLEAGUES, strict=True)]
    client.remember(USER, CALL, [Turn(text) for text in said])
    client.remember(SMALL_USER, CALL, queries[-100:])
    facts = [
        client.add_fact(USER, f"The {name} {noun} is blue.").fact.id
        for name in _FRIENDS
        for noun in ("van", "hut")
    ]
    client.flush()
    ids = {mention.text: mention.entity_id for mention in client.list_mentions(USER, call_id=CALL)}
    names = [each.name for each in islice(client.find_entities(USER, types=["person"]), 20, 80)]
    turns = [next(client.list_turns(USER, call.id)) for call in islice(client.list_calls(USER), 40)]
    export = b"".join(client.export_user(SMALL_USER))
    return [
        Round(n, query, turn.call_id, turn.id, name, (ids[a], ids[b]), b, fact, spare, export)
        for n, query, turn, name, (a, b, fact, spare) in zip(
            range(len(queries)),
            queries,
            cycle(turns),
            cycle(names or _FRIENDS),
            cycle(zip(_FRIENDS, _COLLEAGUES, facts[::2], facts[1::2], strict=True)),
        )
    ]


async def timed(probe: Probe, client: Client | AsyncClient, round: Round) -> float:
    started = time.perf_counter()
    answer = probe.call(client, round)
    if inspect.isawaitable(answer):
        await answer
    elif isinstance(answer, AsyncIterator):
        await anext(answer, None)
    elif isinstance(answer, Iterator):
        next(answer, None)
    return 1000 * (time.perf_counter() - started)


def command(probe: Probe, address: str, round: Round) -> float:
    words = shlex.split(probe.command.format(r=round).lstrip("!"))
    words += ["--server", address, *(() if probe.command.startswith("!") else ("--user", USER))]
    return milliseconds(subprocess.run, [*HARKBACK, *words], check=True, capture_output=True)


async def sweep(server: Server, queries: list[str], skipped: list[str]) -> dict[str, str]:
    cells = {}
    with server.client(timeout=3600) as blocking:
        rounds = prepare(blocking, queries)
        with LiveCall(USER, client=blocking, deadline=60) as call:
            call.recall()
            cells["StreamCall"] = figure(
                statistics.median(milliseconds(call.recall, q) for q in queries[-200:-100])
            )
        async with AsyncClient(server.address, timeout=3600) as awaiting:
            await awaiting.status()
            for probe in (probe for probe in PROBES if probe.rpc not in skipped):
                try:
                    times = [
                        statistics.median(
                            [await timed(probe, client, each) for each in rounds[way : 2 * probe.rounds : 2]]
                        )
                        for way, client in enumerate((blocking, awaiting))
                    ]
                    if probe.command:
                        times.append(command(probe, server.address, rounds[2 * max(probe.rounds, FEW)]))
                    cells[probe.rpc] = " / ".join(map(figure, times))
                except HarkbackError as error:
                    cells[probe.rpc] = "refused"
                    print(probe.rpc, error, file=sys.stderr)
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--turns", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--skip", nargs="+", default=[], metavar="RPC")
    options = parser.parse_args()
    shelf = Shelf(options.data, options.cache)
    columns = []
    for turns in options.turns:
        with shelf.copy(turns) as folder, Server(folder).start() as server:
            columns.append(asyncio.run(sweep(server, shelf.queries, options.skip)))
    print_table(
        ["ms: sync / async / command", *(f"{turns:,} turns" for turns in options.turns)],
        ([f"`{rpc}`", *(cells[rpc] for cells in columns)] for rpc in columns[0]),
    )


if __name__ == "__main__":
    main()
