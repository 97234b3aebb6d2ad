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
from bench.measuring import children, disk_megabytes, megabytes
from harkback import Client, Turn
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
    samples: list[tuple[float, float, float]] = []
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data")).start(*settings) as server:
        pid, ends = server.process.pid, time.monotonic() + seconds
        with server.client() as client:
            while time.monotonic() < ends:
                one_call(client, len(samples), chance)
                disk = disk_megabytes(server.data)
                samples.append((megabytes([pid], "RssAnon"), megabytes(children(pid), "RssAnon"), disk))
            assert not client.check(dry_run=True).findings
            assert not client.status().problems
        page = urllib.request.urlopen(f"http://{metrics}/metrics").read().decode()
        [checkpoints] = re.findall(r"^harkback_graph_checkpoints_total (\d+)", page, re.MULTILINE)
        errors = server.log.read_text().count('"level": "error"')
    print(f"{len(samples)} calls, {checkpoints} checkpoints of Kuzu, {errors} errors in the log.")
    print("Medians in MB, for each sixth of the run:")
    sixths = [samples[n * len(samples) // 6 : (n + 1) * len(samples) // 6] for n in range(6)]
    for place, name in enumerate(("server", "child processes", "disk")):
        print(
            f"{name:16}", *(f"{statistics.median(sample[place] for sample in part):7.0f}" for part in sixths)
        )


if __name__ == "__main__":
    main()
