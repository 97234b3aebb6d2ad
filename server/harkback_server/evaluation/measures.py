"""The measures, as plain functions of what was returned and what was labelled. A turn is its id."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from harkback_server.evaluation.recall_set import SetEntity

_TRUSTED_SOURCES = 3  # of each memory; a fact's sources are not quoted
_QUOTED_WORDS = 4
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class Returned:
    """The turns of one memory."""

    sources: Sequence[str]
    context_sources: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class FoundMention:
    turn: str
    start: int
    end: int
    entity: str


@dataclass(frozen=True, slots=True)
class Pairs:
    """Pairs of labelled mentions that share an entity."""

    by_both: int
    by_service: int
    by_labels: int


def ranked_turns(memories: Iterable[Returned]) -> list[str]:
    """Sources in order, each turn once: a memory with five sources uses five places."""
    return list(dict.fromkeys(turn for memory in memories for turn in memory.sources))


def recall(turns: Iterable[str], evidence: Collection[str]) -> float:
    return len(set(evidence).intersection(turns)) / len(set(evidence))


def turns_in_context(memories: Iterable[Returned], context: str, texts: Mapping[str, str]) -> set[str]:
    """Past a memory's first three sources, a turn counts only if four of its words in a row are shown."""
    shown = f" {' '.join(_WORD.findall(context.lower()))} "
    found: set[str] = set()
    for memory in memories:
        found.update(memory.sources[:_TRUSTED_SOURCES])
        for turn in (*memory.sources[_TRUSTED_SOURCES:], *memory.context_sources):
            words = _WORD.findall(texts.get(turn, "").lower())
            runs = (words[at : at + _QUOTED_WORDS] for at in range(max(len(words) - _QUOTED_WORDS, 0) + 1))
            if any(f" {' '.join(run)} " in shown for run in runs):
                found.add(turn)
    return found


def span_f1(memories: Iterable[Returned], evidence: Collection[str]) -> float:
    turns = {turn for memory in memories for turn in (*memory.sources, *memory.context_sources)}
    return 2 * len(turns.intersection(evidence)) / (len(turns) + len(set(evidence)))


def is_current_first(ranked: Sequence[str], evidence: Collection[str], stale: Collection[str]) -> bool:
    """Whether the evidence is in the top 10, above every stale turn."""
    top = list(ranked[:10])
    if not set(evidence).issubset(top):
        return False
    return set(stale).isdisjoint(top[: max(map(top.index, evidence))])


def count_pairs(
    entities: Sequence[SetEntity], found: Iterable[FoundMention], texts: Mapping[str, str]
) -> Pairs:
    """A labelled mention takes the entity of the found mention that overlaps it most, or stands alone."""
    by_turn: dict[str, list[FoundMention]] = {}
    for mention in found:
        by_turn.setdefault(mention.turn, []).append(mention)
    linked = [
        (label, entity)
        for label, labelled in enumerate(entities)
        for mention in labelled.mentions
        if (entity := _entity_of(mention.text, texts.get(mention.turn, ""), by_turn.get(mention.turn, ())))
    ]
    return Pairs(
        by_both=_pairs(linked),
        by_service=_pairs(entity for _, entity in linked),
        by_labels=_pairs(label for label, labelled in enumerate(entities) for _ in labelled.mentions),
    )


def linking_f1(counts: Sequence[Pairs]) -> float:
    total = sum(pairs.by_service + pairs.by_labels for pairs in counts)
    return 2 * sum(pairs.by_both for pairs in counts) / total if total else 1.0


def _entity_of(words: str, text: str, found: Iterable[FoundMention]) -> str | None:
    place = re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text) or re.search(re.escape(words), text)
    if not place:
        return None
    overlaps = ((min(place.end(), each.end) - max(place.start(), each.start), each.entity) for each in found)
    overlap, entity = max(overlaps, default=(0, ""))
    return entity if overlap > 0 else None


def _pairs(groups: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(groups).values())
