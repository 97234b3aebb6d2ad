"""A user's graph in the working set: loaded from Kuzu, and kept current from the journal."""

from collections.abc import Callable

from sqlalchemy import Connection

from harkback_graph.kuzu_store import Progress
from harkback_graph.network import Clock, Network
from harkback_graph.tables import LinkTables, tabulate_links
from harkback_graph.user_graph import UserGraph
from harkback_server.journal.links import changed_links
from harkback_server.journal.turns import removed_numbers
from harkback_server.turns import User

_BATCH = 10_000  # turns


class GraphView(UserGraph):
    def __init__(self, load: Callable[[User], tuple[Progress, LinkTables] | None]) -> None:
        super().__init__()
        self._load = load
        self._seq: int | None = None  # None until it is loaded
        self._revision = 0
        self._network: Network | None = None

    @property
    def nbytes(self) -> int:
        return super().nbytes + (self._network.nbytes if self._network else 0)

    def network(self, clock: Clock) -> Network:
        """Built when exploration first needs it after a change. Recall never does."""
        self._network = self._network or Network(self, clock)
        return self._network

    def load(self, user: User) -> int:
        """Takes what Kuzu has, and returns how far that goes."""
        self._seq = user.seq
        if stored := self._load(user):
            self.put(stored[1])
            self._seq, self._revision = stored[0].seq, stored[0].links
        return self._seq

    def catch_up(self, connection: Connection, user: User) -> None:
        seq = self.load(user) if self._seq is None else self._seq
        if seq < user.seq and (removed := removed_numbers(connection, user.key, seq, user.seq)):
            self.remove(removed)
            self._network = None
        self._seq = user.seq
        while changed := changed_links(connection, user.key, self._revision, _BATCH):
            self.put(tabulate_links([linked for _, linked in changed]))
            self._revision, self._network = changed[-1][0], None
            if len(changed) < _BATCH:
                break
