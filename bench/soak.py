"""Mixed work on a store of steady size, with memory and disk sampled. Linux only.

python -m bench.soak [--minutes 30]
"""

import argparse
import random
import re
import statistics
import tempfile
import time
import urllib.request
from pathlib import Path

from bench.faults import SAYINGS
from bench.measuring import MB, children, megabytes, print_table
from harkback import Client, Turn
from harkback_server.data_folder import storage_bytes
from tests.cluster import free_port
from tests.servers import Server

USERS, CALLS_KEPT = 12, 8
NAMES = ("Okafor", "Maeve", "Lindqvist", "Tralee", "Biscuit", "Nakamura", "Osei", "Valparaiso", "Ingrid")


def one_call(client: Client, number: int, chance: random.Random) -> None:
    user, call = f"user{number % USERS}", number // USERS
    client.brief(user)
    for _ in range(6):
        text = chance.choice(SAYINGS).format(f"{chance.choice(NAMES)} {chance.choice(NAMES)}")
        client.recall(user, text)
        client.remember(user, f"call{call}", [text, Turn("I see. Tell me more.", "agent")])
        client.find_entities(user, chance.choice(NAMES))
        time.sleep(0.35)
    client.end_call(user, f"call{call}")
    client.put_records(user, "ledger", [{"id": call % CALLS_KEPT, "amount": chance.randrange(10_000) / 100}])
    client.query_records(user, "select sum(amount) from ledger")
    client.forget(user, call_id=f"call{call - CALLS_KEPT}", whole_call=True)
    if number % 97 == 96:
        client.delete_user(user)


def sample(server: Server) -> dict[str, float]:
    pid, disk = server.process.pid, storage_bytes(server.data)
    return {
        "memory: the server": megabytes([pid], "RssAnon"),
        "memory: its children": megabytes(children(pid), "RssAnon"),
        **{f"disk: {store}": disk.get(store, 0) / MB for store in ("journal", "vectors", "graph", "records")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    seconds, chance = parser.parse_args().minutes * 60, random.Random(1)
    metrics = f"127.0.0.1:{free_port()}"
    settings = (
        "indexing.workers=1",
        "graph.write_seconds=0.2",
        "graph.checkpoint_kib=1",
        f"metrics_listen={metrics}",
        "erasure.within_minutes=10",
    )
    samples: list[dict[str, float]] = []
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data")).start(*settings) as server:
        ends = time.monotonic() + seconds
        with server.client() as client:
            while time.monotonic() < ends:
                one_call(client, len(samples), chance)
                samples.append(sample(server))
            assert not client.check(dry_run=True).findings
            assert not client.status().problems
        page = urllib.request.urlopen(f"http://{metrics}/metrics").read().decode()
        [checkpoints] = re.findall(r"^harkback_graph_checkpoints_total (\d+)", page, re.MULTILINE)
        errors = server.log.read_text().count('"level": "error"')
    print(f"{len(samples)} calls, {checkpoints} checkpoints of Kuzu, {errors} errors in the log.")
    sixths = [samples[n * len(samples) // 6 : (n + 1) * len(samples) // 6] for n in range(6)]
    print_table(
        ["Median MB in each sixth", *"123456"],
        (
            [name, *(round(statistics.median(each[name] for each in part)) for part in sixths)]
            for name in samples[0]
        ),
    )


if __name__ == "__main__":
    main()
