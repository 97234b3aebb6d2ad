"""Copies kept vectors from the journal into an index."""

from pathlib import Path

from sqlalchemy import Connection

from harkback_server.journal.database import Journal
from harkback_server.journal.outputs import read_outputs
from harkback_server.journal.progress import stage_progress
from harkback_server.journal.turns import windows
from harkback_server.language.analysis import passage_vectors
from harkback_server.vectors.index import Vectors
from harkback_server.vectors.shard import create_shard

TURNS_AT_ONCE = 1024


def kept_vectors(
    connection: Connection, user_key: int, model: str, width: int, after: int, up_to: int
) -> dict[int, Vectors]:
    blobs = read_outputs(connection, user_key, model, after, up_to)
    return {number: passage_vectors(blob, width) for number, blob in blobs}


def build_index(journal: Journal, folder: Path, model: str, width: int) -> dict[int, int]:
    """Runs in a process of its own. Returns how far the new index has got with each user."""
    index = create_shard(folder, width)
    with journal.read() as connection:
        reached = stage_progress(connection, model)
    for user_key, seq in reached.items():
        for after, up_to in windows(0, seq, TURNS_AT_ONCE):
            with journal.read() as connection:
                index.add(user_key, kept_vectors(connection, user_key, model, width, after, up_to))
    index.optimize()
    index.save()
    index.close()
    return reached
