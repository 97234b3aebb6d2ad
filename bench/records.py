"""Loads Plaid-shaped transactions into a real server, checks twenty answers, and times queries and upserts.

python -m bench.records [--records 1000000]
"""

import argparse
import json
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from bench.measuring import milliseconds
from bench.plaid_transactions import transactions
from bench.record_questions import Payment, answer, questions
from harkback import Client
from harkback_server.data_folder import storage_bytes
from tests.servers import Server

USER = "bench"
BATCH = 5000
REPEATS = 10


def report(what: str, times: list[float]) -> None:
    print(f"{what:<45} p50 {np.median(times):7.1f} ms   p95 {np.percentile(times, 95):7.1f} ms")


def load(client: Client, count: int) -> list[Payment]:
    """The JSON is written first, as it would have come from Plaid."""
    made, batches, payments = transactions(count), [], []
    while batch := list(islice(made, BATCH)):
        batches.append(json.dumps(batch, separators=(",", ":")))
        payments += map(Payment.of, batch)
    stored = milliseconds(partial(client.stream_records, USER, "transactions", batches))
    ready = stored + milliseconds(partial(answer, client, USER, "SELECT COUNT(*) FROM transactions"))
    print(f"{count:,} records, {sum(map(len, batches)) / 1e6:.0f} MB of JSON")
    print(
        f"stored durably in {stored / 1000:.1f} s; indexed and first query answered at {ready / 1000:.1f} s\n"
    )
    return payments


def ask_questions(client: Client, payments: list[Payment]) -> bool:
    asked, right, every = questions(payments), 0, []
    for what, (sql, expected) in asked.items():
        is_right = answer(client, USER, sql) == expected
        times = [milliseconds(partial(client.query_records, USER, sql)) for _ in range(REPEATS)]
        report(what if is_right else f"WRONG: {what}", times)
        right += is_right
        every += times
    report("all questions", every)
    print(f"{right} of {len(asked)} agree exactly with Decimal\n")
    return right == len(asked)


def time_upserts(client: Client, count: int) -> None:
    def upsert_then_query(changed: list[dict[str, object]]) -> None:
        client.put_records(USER, "transactions", changed)
        client.query_records(USER, "SELECT SUM(amount) FROM transactions WHERE merchant_name = 'Netflix'")

    held = list(islice(transactions(count), 0, 20_000, 100))  # each ten are spread over the journal's blocks
    edits = [[record | {"amount": 1.23} for record in held[start::20]] for start in range(20)]
    report("upsert ten records, then query", [milliseconds(partial(upsert_then_query, ten)) for ten in edits])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    count = parser.parse_args().records
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder) / "data").start() as server:
        with server.client(timeout=600) as client:
            all_right = ask_questions(client, load(client, count))
            time_upserts(client, count)
            report("describe", [milliseconds(partial(client.describe_records, USER)) for _ in range(REPEATS)])
        used = storage_bytes(server.data)
        print(
            f"\ndisk: journal {used['journal'] / 1e6:.0f} MB, throwaway copy {used['records'] / 1e6:.0f} MB"
        )
    raise SystemExit(not all_right)


if __name__ == "__main__":
    main()
