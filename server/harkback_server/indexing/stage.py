"""One step of indexing."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from harkback_server.journal.database import Journal
from harkback_server.journal.progress import stage_progress
from harkback_server.turns import Changes, User


class Stage(ABC):
    """Sees each user's changes once and in order, never ahead of the stages that it follows.

    A stage may be working on several users at once, in different threads, but never twice on one user.
    """

    batch_size = 256  # changes in one `advance`
    tick_seconds = 1.0
    acts_on_removals = False  # something of a removed turn stays until `advance` has seen the removal
    is_shared = True  # its work and progress are in the journal, so one node does it for all

    def __init__(self, journal: Journal, name: str, follows: Sequence["Stage"] = ()) -> None:
        self.journal = journal
        self.name = name  # of its progress; under a new name it starts from the beginning
        self.follows = follows
        self.stopping = threading.Event()  # then a long `advance` should give up

    @property
    def kind(self) -> str:
        """Its name for people: without the fingerprint or generation that follows a colon."""
        return self.name.partition(":")[0]

    def progress(self) -> dict[int, int]:
        """The sequence number reached for each user key. A store that keeps its own overrides this."""
        with self.journal.read() as connection:
            return stage_progress(connection, self.name)

    @abstractmethod
    def advance(self, user: User, changes: Changes) -> None:
        """Does the work, and records `changes.up_to` with it. If it raises, it is tried again later."""

    def tick(self) -> None:
        """Runs every `tick_seconds` on a thread of this stage's own, for work that the clock starts."""

    def settle(self, user_keys: Collection[int]) -> None:
        """Finishes what it was putting off for these users. `Flush` calls it once the stage is up to date."""

    def drop_user(self, user_key: int) -> None:
        """Lets go of what it holds outside the journal for a deleted user."""

    def purge(self) -> None:
        """Leaves no byte of anything removed in its own files."""

    def problems(self) -> list[str]:
        """What is wrong with it now, for the status."""
        return []

    def disagrees(self, user_key: int, up_to: int) -> bool:
        """Whether its store differs from the journal for a user who has been indexed `up_to` there."""
        return False

    def rebuild(self) -> None:
        """Builds its store afresh from the journal, and swaps it in."""

    def close(self) -> None:
        """Runs last, when no other method is running."""
