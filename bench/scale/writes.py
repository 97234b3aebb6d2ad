"""Remember, beside the disk's own time to make a write durable."""

import os
import time
from collections.abc import Iterator

import numpy as np

from bench.measuring import Row, milliseconds, spread
from bench.stores.shelf import Shelf, user_name
from tests.servers import Server

_ROUNDS = 300
_PAUSE = 0.04  # seconds, in which the last turn is indexed, as it would be in a call


def remember(shelf: Shelf, most: int) -> Iterator[Row]:
    """The two take turns, so that they meet the same disk."""
    ours, bare, empty = [], [], []
    with shelf.copy(10_000) as folder, Server(folder).start() as server, server.client() as client:
        client.remember(user_name(), "call", shelf.queries[-64:])
        client.flush()
        with (folder.parent / "bare").open("ab", buffering=0) as file:
            for text in shelf.queries[:_ROUNDS]:
                time.sleep(_PAUSE)
                empty.append(milliseconds(client.list_banks))
                time.sleep(_PAUSE)
                bare.append(
                    milliseconds(lambda text=text: (file.write(text.encode()), os.fsync(file.fileno())))
                )
                ours.append(milliseconds(client.remember, user_name(), "call", [text]))
    above = np.percentile(ours, 95) - np.percentile(bare, 95)
    yield (
        "`Remember`, one turn, p50 / p95; a bare fsync",
        f"{spread(ours)} ms; {spread(bare)} ms; {above:.1f} ms above at p95",
    )
    yield "a call that reads and writes nothing, p50 / p95", f"{spread(empty)} ms"
