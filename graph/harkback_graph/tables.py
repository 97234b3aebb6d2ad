"""Linked turns as Arrow tables: the one shape in which links enter Kuzu, leave it, and enter a UserGraph."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from harkback_graph.entities import LinkedTurn

MENTIONS = pa.schema(
    {
        "turn": pa.int64(),
        "entity": pa.int64(),
        "start": pa.int32(),
        "stop": pa.int32(),  # "end" is a keyword in Cypher
        "text": pa.string(),
        "key": pa.string(),
        "type": pa.string(),
        "form": pa.int8(),
        "confidence": pa.float32(),
    }
)
RELATIONS = pa.schema(
    {"turn": pa.int64(), "subject": pa.int64(), "predicate": pa.string(), "object": pa.int64()}
)
LABELS = pa.schema(
    {"turn": pa.int64(), "entity": pa.int64(), "text": pa.string(), "is_name": pa.bool_(), "rank": pa.int64()}
)


@dataclass(frozen=True, slots=True)
class LinkTables:
    """Everything that is linked in `turns`. It replaces whatever was known of them."""

    turns: Sequence[int]
    mentions: pa.Table
    relations: pa.Table
    labels: pa.Table


def tabulate_links(linked: Sequence[LinkedTurn]) -> LinkTables:
    """Of two versions of a turn, the later one counts."""
    turns = {turn.number: turn for turn in linked}
    mentions = [
        (number, m.entity, m.start, m.end, m.text, m.key, m.type, m.form, m.confidence)
        for number, turn in turns.items()
        for m in turn.mentions
    ]
    relations = [
        (number, r.subject, r.predicate, r.object) for number, turn in turns.items() for r in turn.relations
    ]
    labels = [
        (number, label.entity, label.text, label.is_name, label.order)
        for number, turn in turns.items()
        for label in turn.labels
    ]
    return LinkTables(
        list(turns), tabulate(mentions, MENTIONS), tabulate(relations, RELATIONS), tabulate(labels, LABELS)
    )


def join_links(parts: Sequence[LinkTables]) -> LinkTables:
    """At least one part, and no turn in two of them."""
    return LinkTables(
        [number for part in parts for number in part.turns],
        pa.concat_tables(part.mentions for part in parts),
        pa.concat_tables(part.relations for part in parts),
        pa.concat_tables(part.labels for part in parts),
    )


def same_links(one: LinkTables, other: LinkTables) -> bool:
    """Whatever the order of their rows."""

    def ordered(links: LinkTables) -> list[pa.Table]:
        tables = (links.mentions, links.relations, links.labels)
        return [table.sort_by([(name, "ascending") for name in table.column_names]) for table in tables]

    return ordered(one) == ordered(other)


def tabulate(rows: Sequence[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)) or [()] * len(schema), schema=schema)
