"""Joins facts that are one thing said more and less fully."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import msgspec

from harkback_server.concurrency.right_of_way import give_way
from harkback_server.facts.statement import Meaning, Statement
from harkback_server.indexing.workers import Workers
from harkback_server.journal import episodes
from harkback_server.journal.database import Journal
from harkback_server.journal.episodes import State
from harkback_server.journal.users import touch

_MOST_EXTRA_WORDS = 2
_MOST_COMPARED = 200
_PAGE = 128  # episodes


def consolidate(journal: Journal, workers: Workers, user_key: int) -> int:
    """Works the joins out afresh from all of a user's statements. Returns how many statements moved."""
    found: list[tuple[int, Statement]] = []
    revision = 0
    with journal.read() as connection:
        while page := episodes.episode_changes(connection, user_key, revision, _PAGE):
            revision = page[-1][0]
            found += [
                (id, each)
                for _, id, episode in page
                if episode
                for each in episode.statements
                if _can_be_reworded(each)
            ]
            give_way()
    fuller = workers.run(find_rewordings, [each.meaning for _, each in found]) if found else {}

    def joined(statement: Statement) -> Statement:
        key = fuller.get(statement.meaning.key, "") if _can_be_reworded(statement) else ""
        return msgspec.structs.replace(statement, rewords=key)

    moved = [id for id, each in found if joined(each).rewords != each.rewords]
    with journal.write(user_key) as connection:
        if moved and touch(connection, user_key):
            rewritten = [
                replace(
                    stored, episode=stored.episode.with_statements(map(joined, stored.episode.statements))
                )
                for stored in episodes.episodes_by_id(connection, user_key, set(moved)).values()
            ]
            episodes.write_episodes(connection, user_key, rewritten)
        episodes.change_state(connection, user_key, [State.CONSOLIDATION], State.NOTHING)
    return len(moved)


def _can_be_reworded(statement: Statement) -> bool:
    """Two occasions are never one, and amounts and endings have rules of their own."""
    meaning = statement.meaning
    occasion = meaning.passing or statement.bank in ("events", "current")
    return not (
        occasion
        or meaning.measured
        or meaning.ends
        or meaning.added
        or statement.written
        or statement.withdrawn_at
    )


def find_rewordings(meanings: Iterable[Meaning]) -> dict[str, str]:
    """Maps a key to that of the one fuller wording that contains it.

    "Loves hiking" joins "loves hiking in the hills". With "loves hiking at night" as well, it joins neither.
    """
    distinct = {meaning.key: meaning for meaning in sorted(meanings, key=lambda each: sorted(each.words))}
    by_word: defaultdict[str, list[Meaning]] = defaultdict(list)
    for meaning in distinct.values():
        for word in meaning.words:
            by_word[word].append(meaning)

    fuller: dict[str, str] = {}
    for short in sorted(distinct.values(), key=lambda each: -len(each.words)):
        sharing = min((by_word[word] for word in short.words), key=len, default=[])
        if len(sharing) <= _MOST_COMPARED:
            roots = {fuller.get(long.key, long.key) for long in sharing if _contains(long, short)}
            if len(roots) == 1:
                fuller[short.key] = roots.pop()
    return fuller


def _contains(long: Meaning, short: Meaning) -> bool:
    alike = (long.about, long.negated, long.values.keys()) == (
        short.about,
        short.negated,
        short.values.keys(),
    )
    extra = len(long.words) - len(short.words)
    return alike and short.words < long.words and extra <= min(_MOST_EXTRA_WORDS, len(short.words))
