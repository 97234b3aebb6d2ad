"""The speed of LinkEntities over gRPC, alone and with a large catalogue.

python bench/batch_linking.py DATA [--turns 20000] [--catalogue 100000]

The texts are the LoCoMo and voice turns under DATA/recall, repeated. The time includes sending the catalogue.
"""

import argparse
import random
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from harkback import Client
from harkback.v1.core_pb2 import Turn
from harkback_server.embedded import embedded
from harkback_server.evaluation.recall_set import read_recall_set


def invented_entries(count: int) -> list[dict]:
    chance = random.Random(0)
    syllables = [
        first + vowel + last for first in "bdfgklmnprstvz" for vowel in "aeiou" for last in ("", "n", "r")
    ]

    def word() -> str:
        return "".join(chance.choices(syllables, k=chance.randint(2, 3))).title()

    return [{"id": f"e{number}", "name": f"{word()} {word()}", "type": "person"} for number in range(count)]


def measure(client: Client, turns: list[Turn], catalogue: list[dict]) -> float:
    started = time.perf_counter()
    results = sum(1 for _ in client.link_entities(turns, catalogue=catalogue))
    return results / (time.perf_counter() - started)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--turns", type=int, default=20_000)
    parser.add_argument("--catalogue", type=int, default=100_000)
    arguments = parser.parse_args()
    files = sorted(
        file for name in ("locomo", "voice") for file in (arguments.data / "recall" / name).glob("*.json*")
    )
    spoken = [
        Turn(text=turn.text, call_id=f"{file.name}/{call.id}")
        for file in files
        for call in read_recall_set(file).calls
        for turn in call.turns
    ]
    turns = list(islice(cycle(spoken), arguments.turns))
    with tempfile.TemporaryDirectory() as folder, embedded(folder) as client:
        measure(client, turns[:512], [])  # every worker loads its model
        alone = measure(client, turns, [])
        print(f"the batch alone: {alone:.0f} turns a second")
        against = measure(client, turns, invented_entries(arguments.catalogue))
        print(
            f"against {arguments.catalogue:,} entries: {against:.0f} turns a second ({against / alone:.0%})"
        )
