"""Writes that add to a user's memory. Each is durable when it returns."""

from collections.abc import Sequence

from harkback_server.journal import calls
from harkback_server.journal.requests import is_repeat
from harkback_server.journal.users import ensure_user, find_user
from harkback_server.service import Service
from harkback_server.turns import Turn, UserName


def remember(
    service: Service,
    name: UserName,
    call_id: str,
    turns: Sequence[Turn],
    time_zone: str = "",
    request_id: str = "",
) -> int:
    """Returns how many turns were new or corrected."""
    with service.journal.write(name) as connection:
        if is_repeat(connection, name, f"remember:{call_id}", request_id):
            return 0
        user = ensure_user(connection, name, time_zone)
        numbers = calls.store_turns(connection, user.key, call_id, turns)
    if numbers:
        service.indexer.notify(user.key, numbers[-1])
    return len(numbers)


def end_call(service: Service, name: UserName, call_id: str, request_id: str = "") -> None:
    with service.journal.write(name) as connection:
        user = find_user(connection, name)
        if user is None or is_repeat(connection, name, f"end:{call_id}", request_id):
            return
        seq = calls.end_call(connection, user.key, call_id)
    service.indexer.notify(user.key, seq)
