"""Runs a model over each new turn in the workers, and keeps its output in the journal."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from msgspec.structs import replace

from harkback_server.concurrency.right_of_way import give_way
from harkback_server.errors import ServiceError
from harkback_server.indexing.stage import Stage
from harkback_server.indexing.workers import Workers
from harkback_server.journal.database import Journal
from harkback_server.journal.outputs import keep_outputs
from harkback_server.journal.progress import record_progress
from harkback_server.journal.turns import turns_before
from harkback_server.turns import Changes, Turn, User

log = logging.getLogger(__name__)

# A worker is busy with one piece for about a tenth of a second, so that other users soon get their turn.
_PIECE_TURNS = 32
_PIECE_CHARACTERS = 8_000


@dataclass(frozen=True, slots=True)
class Heard:
    """A turn, and what a model may need to know of its setting."""

    turn: Turn
    previous: Turn | None  # in its call
    time_zone: str


Model = Callable[[Sequence[Heard]], Sequence[bytes]]  # picklable; a blob for each turn


class ModelStage(Stage):
    """`read_outputs` finds the blobs under its name, which holds the model's fingerprint."""

    def __init__(self, journal: Journal, workers: Workers, name: str, model: Model) -> None:
        super().__init__(journal, name)
        self.batch_size = _PIECE_TURNS * workers.count
        self._workers = workers
        self._model = model

    def advance(self, user: User, changes: Changes) -> None:
        heard = []
        with self.journal.read() as connection:
            for turn in changes.added:
                give_way()
                before = turns_before(connection, user.key, turn, 1)
                heard.append(Heard(turn, before[0] if before else None, user.time_zone))
        blobs: dict[int, bytes] = {}
        with ThreadPoolExecutor(self._workers.count) as threads:
            for done in (threads.map if len(heard) > 1 else map)(self._run, _pieces(heard)):
                blobs |= done
        with self.journal.write(user.key) as connection:
            if record_progress(connection, user.key, self.name, changes.up_to):
                keep_outputs(connection, user.key, self.name, blobs)

    def _run(self, piece: Sequence[Heard], retried: bool = False) -> dict[int, bytes]:
        try:
            blobs = self._workers.run(self._model, piece)
        except (ServiceError, OSError):
            raise  # the model's trouble and not the turn's: the whole batch waits
        except Exception as error:
            if not retried:
                return {n: blob for one in piece for n, blob in self._run([one], retried=True).items()}
            self._skip(piece[0], error)
            return {}
        return {heard.turn.number: blob for heard, blob in zip(piece, blobs, strict=True)}

    def _skip(self, heard: Heard, error: Exception) -> None:
        """One turn must not stop its user's indexing. It stays in the transcript, and is found by keyword."""
        # If the model fails on this too, the turn is not to blame, and the batch waits.
        self._workers.run(self._model, [Heard(replace(heard.turn, text="A plain sentence."), None, "UTC")])
        details = {"stage": self.name, "number": heard.turn.number, "error": type(error).__name__}
        log.error("a model failed on one turn", extra=details)


def _pieces(all_heard: Sequence[Heard]) -> Iterator[list[Heard]]:
    piece: list[Heard] = []
    characters = 0
    for heard in all_heard:
        piece.append(heard)
        characters += len(heard.turn.text)
        if len(piece) == _PIECE_TURNS or characters >= _PIECE_CHARACTERS:
            yield piece
            piece, characters = [], 0
    if piece:
        yield piece
