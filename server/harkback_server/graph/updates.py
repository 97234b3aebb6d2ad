"""Reading from the journal what Kuzu lacks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from sqlalchemy import Connection, select

from harkback_graph.kuzu_store import Progress, Update
from harkback_graph.tables import LinkTables, join_links, tabulate_links
from harkback_server.concurrency.right_of_way import give_way
from harkback_server.journal.database import Journal
from harkback_server.journal.episodes import changed_episodes
from harkback_server.journal.links import changed_links
from harkback_server.journal.schema import users
from harkback_server.journal.turns import removed_numbers
from harkback_server.journal.users import user_by_key
from harkback_server.turns import User

_SLICE = 128  # turns read between two chances for a live request to go first


def users_behind(journal: Journal, progress: Mapping[int, Progress]) -> dict[int, int]:
    """For each user with news, how many changes the store has yet to see."""
    with journal.read() as connection:
        rows = connection.execute(select(users.c.key, users.c.seq, users.c.version)).all()
    return {
        key: seq - held.seq
        for key, seq, version in rows
        if (held := progress.get(key, Progress())).version != version
    }


def read_updates(
    journal: Journal, progress: Mapping[int, Progress], user_keys: Iterable[int], size: int
) -> Iterator[list[Update]]:
    """Batches of about `size` turns, across users, which bring these users up to date if written in order."""
    batch: list[Update] = []
    room = size
    for user_key in user_keys:
        held = progress.get(user_key, Progress())
        while True:
            with journal.read() as connection:
                user = user_by_key(connection, user_key)
                if user is None or user.version == held.version:
                    break
                batch.append(_read_update(connection, user, held, room))
            held = batch[-1].after
            room -= 1 + len(batch[-1].links.turns)
            if room <= 0:
                yield batch
                batch, room = [], size
            if held.version == user.version:
                break
    if batch:
        yield batch


def read_links(
    connection: Connection, user_key: int, revision: int, limit: int
) -> tuple[LinkTables, int, bool]:
    """About `limit` turns after that revision; the revision that they reach; whether there may be more."""
    parts: list[LinkTables] = []
    has_more = True
    while has_more and len(parts) * _SLICE < limit:
        give_way()
        changed = changed_links(connection, user_key, revision, _SLICE)
        parts.append(tabulate_links([linked for _, linked in changed]))
        revision, has_more = changed[-1][0] if changed else revision, len(changed) == _SLICE
    return join_links(parts), revision, has_more


def _read_update(connection: Connection, user: User, held: Progress, limit: int) -> Update:
    links, revision, has_more = read_links(connection, user.key, held.links, limit)
    # Episodes wait for the last of the links, or their turns would look as if they were being replaced.
    episodes = [] if has_more else changed_episodes(connection, user.key, held.episodes)
    update = Update(
        user.key,
        before=held,
        after=held,
        links=links,
        removed=removed_numbers(connection, user.key, held.seq, user.seq) if held.newest else (),
        episodes=[(each.turns, each.title, each.started_at, each.ended_at) for _, each in episodes],
    )
    after = Progress(
        version=held.version if has_more else user.version,
        seq=user.seq,
        links=revision,
        episodes=max((number for number, _ in episodes), default=held.episodes),
        newest=max(held.newest, *links.turns, *update.grouped, 0),
    )
    return replace(update, after=after)
