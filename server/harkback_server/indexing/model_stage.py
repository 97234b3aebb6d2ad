"""Runs a model over each new turn in the workers, and keeps its output in the journal."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from harkback_server.child_process import ChildDiedError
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

# Takes turns, each with the one before it in its call, and gives a blob for each. It must be picklable.
Model = Callable[[Sequence[tuple[Turn, Turn | None]]], Sequence[bytes]]


class ModelStage(Stage):
    """Its name is the model's fingerprint, under which `read_outputs` finds the blobs."""

    def __init__(self, journal: Journal, workers: Workers, fingerprint: str, model: Model) -> None:
        super().__init__(journal, fingerprint)
        self.batch_size = _PIECE_TURNS * workers.count
        self._workers = workers
        self._model = model

    def advance(self, user: User, changes: Changes) -> None:
        blobs: dict[int, bytes] = {}
        with ThreadPoolExecutor(self._workers.count) as threads:
            for done in threads.map(self._run, _pieces(self._with_previous(user, changes.added))):
                blobs |= done
        with self.journal.write() as connection:
            if record_progress(connection, user.key, self.name, changes.up_to):
                keep_outputs(connection, user.key, self.name, blobs)

    def _with_previous(self, user: User, turns: Sequence[Turn]) -> list[tuple[Turn, Turn | None]]:
        with self.journal.read() as connection:
            return [(turn, next(iter(turns_before(connection, user.key, turn, 1)), None)) for turn in turns]

    def _run(self, piece: Sequence[tuple[Turn, Turn | None]], retried: bool = False) -> dict[int, bytes]:
        try:
            blobs = self._workers.run(self._model, piece)
        except (ServiceError, OSError, MemoryError):
            raise  # the model's trouble and not the turn's: the whole batch waits
        except Exception as error:
            if not retried:
                return {n: blob for one in piece for n, blob in self._run([one], retried=True).items()}
            self._skip(piece[0][0], error)
            return {}
        return {turn.number: blob for (turn, _), blob in zip(piece, blobs, strict=True)}

    def _skip(self, turn: Turn, error: Exception) -> None:
        """One turn must not stop its user's indexing. It stays in the transcript, and is found by keyword."""
        # If the model fails on this too, the turn is not to blame.
        self._workers.run(self._model, [(replace(turn, text="A plain sentence.", speaker=""), None)])
        cause = str(error) if isinstance(error, ChildDiedError) else type(error).__name__
        log.error("a model failed on one turn", extra={"stage": self.name, "number": turn.number, "cause": cause})


def _pieces(pairs: Sequence[tuple[Turn, Turn | None]]) -> Iterator[list[tuple[Turn, Turn | None]]]:
    piece: list[tuple[Turn, Turn | None]] = []
    characters = 0
    for pair in pairs:
        piece.append(pair)
        characters += len(pair[0].text)
        if len(piece) == _PIECE_TURNS or characters >= _PIECE_CHARACTERS:
            yield piece
            piece, characters = [], 0
    if piece:
        yield piece
