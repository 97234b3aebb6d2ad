"""Deletions. Each is gone from every read when it returns; `housekeeping` then purges its bytes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from harkback_server.concurrency.right_of_way import give_way
from harkback_server.journal import users
from harkback_server.journal.calls import remove_turns
from harkback_server.journal.erasures import request_erasure
from harkback_server.journal.leftovers import users_with_turns_before
from harkback_server.journal.requests import is_repeat
from harkback_server.journal.turns import count_turns, turns_between
from harkback_server.turns import DAY, STAGING_TENANT, Turn, UserName, current_time

if TYPE_CHECKING:
    from harkback_server.service import Service

Target = Callable[[Connection, int], list[Turn]]  # finds the turns, given the user's key


def forget(
    service: "Service", name: UserName, target: Target, dry_run: bool = False, request_id: str = ""
) -> list[Turn]:
    with service.journal.read() if dry_run else service.journal.write(name) as connection:
        if not dry_run and is_repeat(connection, name, "forget", request_id):
            return []
        user = users.find_user(connection, name)
        doomed = target(connection, user.key) if user else []
        if dry_run or not doomed or not user:
            return doomed
        remove_turns(connection, user.key, doomed)
        request_erasure(connection, user.key)
        seq = users.take_numbers(connection, user.key)[-1]
    service.indexer.notify(user.key, seq)
    return doomed


def delete_user(
    service: "Service", name: UserName, dry_run: bool = False, request_id: str = ""
) -> int | None:
    """Returns how many turns they had, or None if there was no such user."""
    with service.journal.read() if dry_run else service.journal.write(name) as connection:
        if not dry_run and is_repeat(connection, name, "delete", request_id):
            return None
        if (user := users.find_user(connection, name)) is None:
            return None
        turn_count = count_turns(connection, user.key)
        if dry_run:
            return turn_count
        users.delete_user(connection, user.key)
    service.drop_user(user.key)
    return turn_count


def turns_that_mention(
    service: "Service", name: UserName, entity_id: str, wanted: Callable[[], bool]
) -> list[int]:
    """Waits for linking first, so that a mention in a turn just acknowledged is not left behind."""
    with service.journal.read() as connection:
        user = users.find_user(connection, name)
    if user:
        service.indexer.notify(user.key, user.seq)
        service.indexer.wait_for(service.link, {user.key: user.seq}, wanted)
    with service.working_sets.use(name) as working_set:
        node = working_set.graph.node(entity_id) if working_set else None
        if working_set is None or node is None:
            return []
        return list(working_set.graph.turns_of(node).tolist())


def delete_abandoned_imports(service: "Service") -> None:
    """Those that a crash left half done. On a shared journal, a recent one may be another node's."""
    cutoff = current_time() - DAY if service.journal.is_shared else service.started_at
    with service.journal.read() as connection:
        staged = users.list_users(connection, STAGING_TENANT)
    for user in staged:
        if int(user.name.id.split()[0]) < cutoff:
            delete_user(service, user.name)


def forget_expired(service: "Service") -> None:
    days = service.settings.erasure.retention_days
    if days is None:
        return
    cutoff = current_time() - int(days * DAY)
    with service.journal.read() as connection:
        expired = [users.user_by_key(connection, key) for key in users_with_turns_before(connection, cutoff)]
    for user in filter(None, expired):
        # In batches, so that other writes get their turn.
        while user.name.tenant != STAGING_TENANT and forget(
            service,
            user.name,
            lambda connection, key: turns_between(connection, key, None, cutoff, limit=2000),
        ):
            give_way()
