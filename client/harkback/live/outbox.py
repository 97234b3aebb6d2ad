"""Turns that the service has not yet acknowledged."""

from collections import deque
from dataclasses import dataclass

from harkback.turns import new_id
from harkback.v1.call_pb2 import CallTurn
from harkback.v1.core_pb2 import Turn

# Few enough that a transcript never waits behind a backlog of turns.
_MOST_IN_FLIGHT = 16


@dataclass(frozen=True, slots=True)
class Loss:
    """Turns that are not known to be stored. They keep their ids, so sending them again is safe."""

    user_id: str
    call_id: str
    turns: tuple[Turn, ...]
    reason: str


class Outbox:
    """First in, first out, and bounded. The stream's lock guards it."""

    def __init__(self, max_bytes: int) -> None:
        self._free_bytes = max_bytes
        self._unsent: deque[CallTurn] = deque()
        self._in_flight: deque[CallTurn] = deque()

    def __len__(self) -> int:
        return len(self._unsent) + len(self._in_flight)

    def add(self, turn: Turn) -> bool:
        """False when there is no room."""
        if turn.ByteSize() > self._free_bytes:
            return False
        self._free_bytes -= turn.ByteSize()
        self._unsent.append(CallTurn(turn=turn, request_id=new_id()))
        return True

    def next_to_send(self) -> CallTurn | None:
        if not self._unsent or len(self._in_flight) >= _MOST_IN_FLIGHT:
            return None
        self._in_flight.append(self._unsent.popleft())
        return self._in_flight[-1]

    def acknowledge(self) -> Turn:
        """The service answers turns in the order in which they were sent."""
        turn = self._in_flight.popleft().turn
        self._free_bytes += turn.ByteSize()
        return turn

    def rewind(self) -> None:
        """After a broken stream, whatever was in flight goes again."""
        self._unsent.extendleft(reversed(self._in_flight))
        self._in_flight.clear()

    def drain(self) -> tuple[Turn, ...]:
        self._in_flight.extend(self._unsent)
        self._unsent.clear()
        return tuple(self.acknowledge() for _ in range(len(self)))
