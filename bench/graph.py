"""Neighbours to three degrees, and paths, over gRPC, for one user with a long history.

python -m bench.graph [--turns 50000] [--data DIR]

Each turn names two or three of 6,000 people and places, a few of whom are in thousands of turns. The names
are capitalised, so the rules find them without spaCy. `--data` keeps the store for the next run.
"""

import argparse
import random
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

import numpy as np

from bench.measuring import milliseconds
from harkback import Client, Turn
from tests.servers import Server

USER = "caller"
NAMES, CALL_TURNS = 6000, 50
TEMPLATES = ["I met {} with {}.", "We heard that {} wrote to {} about {}.", "Then {} rang {} again."]


def store_history(client: Client, turns: int) -> None:
    rng = random.Random(0)

    def word() -> str:
        return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(4)).capitalize()

    names = [f"{word()} {word()}" for _ in range(NAMES)]
    zipf = list(accumulate(1 / rank for rank in range(1, NAMES + 1)))
    for call in range(turns // CALL_TURNS):
        day = datetime(2016, 1, 1, tzinfo=UTC) + timedelta(days=3 * call)
        texts = (
            rng.choice(TEMPLATES).format(*rng.choices(names, cum_weights=zipf, k=3))
            for _ in range(CALL_TURNS)
        )
        client.remember(
            USER, f"call-{call}", [Turn(text, id=str(at), said_at=day) for at, text in enumerate(texts)]
        )
    client.flush(USER)


def report(name: str, call: Callable[[], object], rounds: int) -> None:
    times = [milliseconds(call) for _ in range(rounds)]
    print(f"{name:46} {np.percentile(times, 50):9.1f} {np.percentile(times, 95):9.1f}")


def measure(client: Client, rounds: int) -> None:
    rng = random.Random(1)
    print(f"{'ms':46} {'p50':>9} {'p95':>9}")
    report("first call: loads the user, folds the network", lambda: client.get_graph(USER), 1)
    entities = list(client.find_entities(USER))
    counts = [entity.mention_count for entity in entities]

    def pick() -> str:
        """Half the time any entity, and half the time in proportion to its mentions."""
        return rng.choices(ids, cum_weights=rng.choice([None, by_mentions]))[0]

    ids, by_mentions = [entity.id for entity in entities], list(accumulate(counts))
    report("neighbours to 3 degrees", lambda: client.neighbours(USER, pick(), degrees=3), rounds)
    report("paths", lambda: client.find_paths(USER, pick(), pick()), rounds)
    report("an entity by name", lambda: client.get_entity(USER, rng.choice(entities).name), rounds)
    report("communities", lambda: client.communities(USER), 1)
    report("export as JSON", lambda: list(client.export_graph(USER)), 1)
    report("Cypher", lambda: client.query_graph(USER, "MATCH (:Turn)-[:MENTIONS]->(e) RETURN count(e)"), 3)
    print(f"{len(entities):,} entities and {sum(counts):,} mentions; the commonest has {max(counts):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        server = Server(options.data or Path(folder) / "data")
        for work in (lambda c: store_history(c, options.turns), lambda c: measure(c, options.rounds)):
            with server.start("entities.model="), server.client(timeout=120) as client:
                work(client)


if __name__ == "__main__":
    main()
