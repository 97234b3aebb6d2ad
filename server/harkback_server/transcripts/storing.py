"""Sends an imported call to the service, however long it is."""

from collections.abc import Callable, Iterator, Sequence

from harkback import Client, Turn
from harkback_server.transcripts.calls import ImportedCall

# Far inside the service's limits, so that a live call's write never waits long behind an import.
_MOST_TURNS = 500
_MOST_CHARACTERS = 500_000


def store_call(
    client: Client, user_id: str, call: ImportedCall, sent: Callable[[int], object] = lambda turns: None
) -> int:
    """Remembers the call's turns and ends it. Returns how many turns were new or corrected.

    `sent` is told the size of each batch once the service has it.
    """
    changed = 0
    for batch in _batches(call.turns):
        changed += client.remember(user_id, call.id, batch, time_zone=call.time_zone).changed_count
        sent(len(batch))
    client.end_call(user_id, call.id)
    return changed


def _batches(turns: Sequence[Turn]) -> Iterator[Sequence[Turn]]:
    start = characters = 0
    for end, turn in enumerate(turns, start=1):
        characters += len(turn.text)
        if end - start == _MOST_TURNS or characters >= _MOST_CHARACTERS or end == len(turns):
            yield turns[start:end]
            start, characters = end, 0
