"""One user's graph in memory: which turns mention which entities, and how entities are related."""

import sys
from collections import defaultdict
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harkback_graph.columns import Codes, Integers, Table, with_room
from harkback_graph.entities import (
    LISTED_CONFIDENCE,
    THING,
    Entity,
    Form,
    Label,
    Mention,
    describe_entity,
    entity_id,
)
from harkback_graph.tables import LinkTables

# An entity is described from a sample of this size, in which each of its wordings appears.
_DESCRIBING_MENTIONS = 64


class UserGraph:
    """Turns are named by their numbers. An entity is a `node`, a small integer that indexes arrays and
    holds only within this object; `ids` turns it into the entity's lasting id. The caller locks.
    """

    def __init__(self) -> None:
        self.ids: Codes[int] = Codes()
        self.texts: Codes[str] = Codes()
        self.keys: Codes[str] = Codes()
        self.kinds: Codes[str] = Codes()  # entity types and predicates
        self.mentions = Table(
            {
                "turn": np.int64,
                "node": np.int32,
                "start": np.int32,
                "stop": np.int32,
                "text": np.int32,
                "key": np.int32,
                "type": np.int32,
                "form": np.int8,
                "confidence": np.float32,
                "is_first": np.bool_,  # of its entity
            },
            indexed=("turn", "node", "key"),
        )
        self.relations = Table(
            {"turn": np.int64, "subject": np.int32, "predicate": np.int32, "object": np.int32},
            indexed=("turn", "subject", "object"),
        )
        self.labels = Table(
            {"turn": np.int64, "node": np.int32, "text": np.int32, "is_name": np.bool_, "rank": np.int64},
            indexed=("turn", "node"),
        )
        # By node: its mentions, those that are no everyday noun, a proper name or of a known type; its turns.
        self.mention_counts: Integers = np.zeros(0, np.int32)
        self.listed_counts: Integers = np.zeros(0, np.int32)
        self.name_counts: Integers = np.zeros(0, np.int32)
        self.typed_counts: Integers = np.zeros(0, np.int32)
        self.turn_counts: Integers = np.zeros(0, np.int32)
        self._described: dict[int, Entity] = {}

    @property
    def nbytes(self) -> int:
        parts = (self.ids, self.texts, self.keys, self.mentions, self.relations, self.labels)
        return sum(part.nbytes for part in parts)

    def put(self, links: LinkTables) -> None:
        """Adds these turns, in place of what was known of them."""
        self.remove(links.turns)
        mentions, relations, labels = links.mentions, links.relations, links.labels
        places: list[Any] = [mentions["turn"].to_numpy(), mentions["stop"].to_numpy()]
        first_ids = entity_id(*places)
        rows = self.mentions.append(
            **{name: mentions[name].to_numpy() for name in ("turn", "start", "stop", "form", "confidence")},
            node=self.ids.encode(mentions["entity"]),
            text=self.texts.encode(mentions["text"]),
            key=self.keys.encode(mentions["key"]),
            type=self.kinds.encode(mentions["type"]),
            is_first=mentions["entity"].to_numpy() == first_ids,
        )
        if len(relations):
            self.relations.append(
                turn=relations["turn"].to_numpy(),
                subject=self.ids.encode(relations["subject"]),
                predicate=self.kinds.encode(relations["predicate"]),
                object=self.ids.encode(relations["object"]),
            )
        if len(labels):
            self.labels.append(
                **{name: labels[name].to_numpy() for name in ("turn", "is_name", "rank")},
                node=self.ids.encode(labels["entity"]),
                text=self.texts.encode(labels["text"]),
            )
        self._count(rows, 1)

    def remove(self, turns: ArrayLike) -> None:
        turns = np.unique(turns)
        self._count(self.mentions.find("turn", turns), -1)
        for table in (self.mentions, self.relations, self.labels):
            table.strike(table.find("turn", turns))

    def node(self, id: int | str) -> int | None:
        """None if no remaining turn mentions the entity. A string is an id as the protocol gives it."""
        if isinstance(id, str) and not (id.isdecimal() and len(id) < 20):
            return None
        node = self.ids.code(int(id))
        return node if node is not None and self.mention_counts[node] else None

    def turns_of(self, node: int) -> Integers:
        return np.unique(self.mentions["turn"][self.mentions.find("node", [node])])

    def mention(self, row: int) -> Mention:
        columns = self.mentions.cells("node", "start", "stop", "text", "key", "type", "form", "confidence")
        node, start, stop, text, key, type, form, confidence = [column[row] for column in columns]
        words = self.texts.values[text], self.keys.values[key], self.kinds.values[type]
        return Mention(self.ids.values[node], start, stop, *words, Form(form), confidence)

    def entity(self, node: int) -> Entity:
        if node not in self._described:
            self._described[node] = self._describe(node)
        return self._described[node]

    def _describe(self, node: int) -> Entity:
        id = self.ids.values[node]
        rows = self.mentions.find_one("node", node, sys.maxsize)
        turns, starts, texts, types, forms = self.mentions.cells("turn", "start", "text", "type", "form")
        wordings = defaultdict(list)
        for row in sorted(rows, key=lambda row: (turns[row], starts[row])):
            wordings[texts[row], types[row], forms[row]].append(row)
        share = min(1.0, _DESCRIBING_MENTIONS / len(rows))
        sample = [
            mention
            for same in wordings.values()
            for mention in repeat(self.mention(same[0]), max(1, round(len(same) * share)))
        ]
        names, is_name, ranks = self.labels.cells("text", "is_name", "rank")
        labels = self.labels.find_one("node", node, sys.maxsize)
        given = [Label(id, self.texts.values[names[row]], is_name[row], ranks[row]) for row in labels]
        return describe_entity(id, sample, given)

    def _count(self, rows: Integers, change: int) -> None:
        """`rows` are all the mentions of some turns."""
        mentions, nodes = self.mentions, self.mentions["node"][rows]

        def counted(counts: Integers, some: Integers) -> Integers:
            counts = with_room(counts, len(self.ids.values))
            np.add.at(counts, some, np.int32(change))  # with another type, numpy takes its slow path
            return counts

        pairs = np.sort(mentions["turn"][rows] << 31 | nodes)
        self.turn_counts = counted(self.turn_counts, pairs[np.diff(pairs, prepend=-1) > 0] & (1 << 31) - 1)
        self.mention_counts = counted(self.mention_counts, nodes)
        self.listed_counts = counted(
            self.listed_counts, nodes[mentions["confidence"][rows] >= LISTED_CONFIDENCE]
        )
        self.name_counts = counted(self.name_counts, nodes[mentions["form"][rows] == Form.NAME])
        self.typed_counts = counted(
            self.typed_counts, nodes[mentions["type"][rows] != self.kinds.code(THING)]
        )
        if self._described:
            for node in np.unique(nodes).tolist():
                self._described.pop(node, None)
