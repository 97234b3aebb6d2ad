"""Applies a correction to the turns linked so far."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harkback_graph.entities import Label, LinkedTurn, Mention, entity_id
from harkback_graph.linking.corrections import Anchor, Merge, Naming, Split
from harkback_graph.linking.linker import Linker


def apply_correction(linker: Linker, number: int, correction: Merge | Split | Naming) -> bool:
    """`number` is its place among the turns. False if the turns that it points at are all gone."""
    match correction:
        case Merge(entities):
            ids = list(dict.fromkeys(filter(None, (_entity_at(linker, anchors) for anchors in entities))))
            for absorbed in ids[1:]:
                linker.merge(ids[0], absorbed)
            return bool(ids)
        case Split(anchors):
            ends: dict[int, dict[int, set[int]]] = {}
            for turn, mention in _mentions_at(linker, anchors):
                ends.setdefault(mention.entity, {}).setdefault(turn.number, set()).add(mention.end)
            for entity, ends_by_turn in ends.items():
                linker.split(entity, entity_id(number, 0), ends_by_turn)
            return bool(ends)
        case Naming(anchors, text, is_name):
            entity = _entity_at(linker, anchors)
            for turn, mention in _mentions_at(linker, anchors):
                if mention.entity == entity:
                    others = (label for label in turn.labels if label.order != number)
                    linker.label(replace(turn, labels=(*others, Label(entity, text, is_name, number))))
                    return True
            return False


def _mentions_at(linker: Linker, anchors: Sequence[Anchor]) -> Iterator[tuple[LinkedTurn, Mention]]:
    """Another parser may draw a span differently, so each anchor takes the mention most like it."""
    assert linker.store
    turns = {turn.number: turn for turn in linker.store.read(sorted({anchor.number for anchor in anchors}))}
    for anchor in anchors:
        turn = turns.get(anchor.number)
        near = (
            [one for one in turn.mentions if one.start < anchor.end and anchor.start < one.end]
            if turn
            else []
        )
        if turn and near:
            yield turn, min(near, key=lambda one: abs(one.start - anchor.start) + abs(one.end - anchor.end))


def _entity_at(linker: Linker, anchors: Sequence[Anchor]) -> int:
    votes = Counter(mention.entity for _, mention in _mentions_at(linker, anchors))
    return votes.most_common(1)[0][0] if votes else 0
