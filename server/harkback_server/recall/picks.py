"""Chooses which hits become memories: topics take turns, repeats go, and adjacent hits are merged."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest

import msgspec

from harkback_server.history.history import History
from harkback_server.recall.hits import Hit, Ranking, Topic

# Adjacent hits merge only within each ten of the ranking, so merging never carries a turn far up it.
_PAGE = 10
_MOST_MERGED = 3
_MOST_COPIES = 2  # of the same words; the second shows that they were said again
_SHORTEST_REPEAT = 20  # characters; one "yes" is not a repeat of another


class Pick(msgspec.Struct, frozen=True, gc=False):
    hit: Hit
    topic: Topic
    rank: int  # within its topic, from 0
    worth: float  # from 0 to 1, against the best of its topic
    memory: int  # picks with the same number form one memory
    repeats: int | None  # the row of an earlier pick with the same words


def pick_hits(history: History, rankings: Sequence[Ranking], limit: int, least_worth: float) -> list[Pick]:
    picks: list[Pick] = []
    by_row: dict[int, Pick] = {}
    sizes: Counter[int] = Counter()
    copies: dict[tuple[str, str], list[int]] = {}
    summaries: set[str] = set()
    page_of: dict[int, int] = {}
    for topic, hit, rank, worth in _take_turns(rankings):
        if worth < least_worth or (hit.summary.id in summaries if hit.summary else hit.row in by_row):
            continue
        turn = history.turns[hit.row]
        same: list[int] = []
        if not hit.summary and not topic.only_time and len(turn.text) >= _SHORTEST_REPEAT:
            same = copies.setdefault((turn.speaker, turn.text.lower().strip(" .!")), [])
            if len(same) >= _MOST_COPIES and topic.order != "every":
                continue
        page = len(picks) // _PAGE
        memory = len(sizes)
        for other in (by_row.get(history.after.item(hit.row)), by_row.get(history.before.item(hit.row))):
            has_room = other and page_of[other.memory] == page and sizes[other.memory] < _MOST_MERGED
            if other and has_room and other.topic is topic and _can_merge(other.hit, hit):
                memory = other.memory
        if memory == limit:
            break
        pick = Pick(hit, topic, rank, worth, memory, same[0] if same else None)
        picks.append(pick)
        by_row.setdefault(hit.row, pick)
        page_of[memory] = page
        sizes[memory] += 1
        same.append(hit.row)
        if hit.summary:
            summaries.add(hit.summary.id)
    return picks


def _can_merge(one: Hit, other: Hit) -> bool:
    return not (one.summary or other.summary or other.path) and one.past == other.past


def _take_turns(rankings: Sequence[Ranking]) -> Iterator[tuple[Topic, Hit, int, float]]:
    for turn in zip_longest(*map(_with_worth, rankings)):
        yield from filter(None, turn)


def _with_worth(ranking: Ranking) -> Iterator[tuple[Topic, Hit, int, float]]:
    hits = ranking.hits
    best = max((hit.relevance for hit in hits[:_PAGE]), default=0) or 1
    # The order is the ranking's, which may put a hit above a likelier one: a current fact above a past one.
    worths = list(accumulate((hit.relevance / best for hit in reversed(hits)), max))
    for rank, hit in enumerate(hits):
        yield ranking.topic, hit, rank, 1 if hit.sure or hit.standing else min(worths[-1 - rank], 1)
