"""An embedder that keeps its vectors on disk, so that a second fit does not run the model again."""

import hashlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harkback_server.language.embedder import Embedder, Vectors


class CachedEmbedder(Embedder):
    """For one thread."""

    def __init__(self, embedder: Embedder, database: sqlite3.Connection) -> None:
        self._embedder, self._database = embedder, database
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        super().__init__(embedder.settings, embedder.identity)

    def _embed(self, texts: Sequence[str]) -> Vectors:
        keys = [hashlib.sha256((self._embedder.fingerprint + text).encode()).digest() for text in texts]
        kept = [
            self._database.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()
            for key in keys
        ]
        if missing := [place for place, row in enumerate(kept) if row is None]:
            for place, vector in zip(
                missing, self._embedder._embed([texts[at] for at in missing]), strict=True
            ):
                kept[place] = (vector.astype(np.float16).tobytes(),)
                self._database.execute("REPLACE INTO vectors VALUES (?, ?)", [keys[place], *kept[place]])
        return np.array([np.frombuffer(row[0], np.float16) for row in kept], np.float32)


def with_cache(embedder: Embedder, path: Path) -> Embedder:
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, timeout=60, isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
    return CachedEmbedder(embedder, database)
