"""One user's graph as the tables that Cypher sees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from harkback_graph.entities import SPEAKER
from harkback_graph.tables import tabulate
from harkback_server.episodes.episode import Episode
from harkback_server.graph.atlas import Atlas, speaker_entity, speaker_of

_TEXT, _TEXTS, _NUMBER, _TIME = pa.string(), pa.list_(pa.string()), pa.int64(), pa.timestamp("us")


def copy_graph(atlas: Atlas, episodes: Sequence[Episode]) -> dict[str, pa.Table]:
    """The rows of `harkback_graph.cypher.TABLES`."""
    graph, history = atlas.graph, atlas.history
    entities = {node: atlas.show(node) for node in np.flatnonzero(graph.mention_counts).tolist()}
    turns = {turn.number: turn for turn in (history.turns[row] for row in np.flatnonzero(history.alive))}
    episodes = [episode for episode in episodes if all(number in turns for number in episode.turns)]

    speakers, relations = set(), []
    for row in graph.relations.live_rows().tolist():
        number, subject, predicate, object = (
            graph.relations[name][row] for name in ("turn", "subject", "predicate", "object")
        )
        turn = turns[number]
        speaker = speaker_entity(speaker_of(turn))
        ends = [
            speaker if graph.ids.values[node] == SPEAKER else entities.get(node) for node in (subject, object)
        ]
        if ends[0] and ends[1]:
            speakers |= {speaker}.intersection(ends)
            relations.append(
                (ends[0].id, ends[1].id, graph.kinds.values[predicate], turn.call_id, turn.id, turn.said_at)
            )

    mentions, rows = graph.mentions, graph.mentions.live_rows()
    return {
        "Entity": _table(
            [
                (e.id, e.name, e.type, e.aliases, e.descriptions, e.mention_count)
                for e in (*entities.values(), *speakers)
            ],
            (_TEXT, _TEXT, _TEXT, _TEXTS, _TEXTS, _NUMBER),
        ),
        "Turn": _table(
            [(t.number, t.call_id, t.id, t.said_at, t.role.name.lower(), t.speaker) for t in turns.values()],
            (_NUMBER, _TEXT, _TEXT, _TIME, _TEXT, _TEXT),
        ),
        "Episode": _table(
            [(e.id, e.call_id, e.title, e.started_at, e.ended_at) for e in episodes],
            (_NUMBER, _TEXT, _TEXT, _TIME, _TIME),
        ),
        "MENTIONS": pa.table(
            {
                "turn": mentions["turn"][rows],
                "entity": pa.array(graph.ids.values, _NUMBER).take(mentions["node"][rows]).cast(_TEXT),
                "start": mentions["start"][rows],
                "stop": mentions["stop"][rows],
                "text": pa.array(graph.texts.values, _TEXT).take(mentions["text"][rows]),
                "confidence": mentions["confidence"][rows].astype(np.float64).round(4),
            }
        ),
        "RELATES": _table(relations, (_TEXT, _TEXT, _TEXT, _TEXT, _TEXT, _TIME)),
        "PART_OF": _table([(number, e.id) for e in episodes for number in e.turns], (_NUMBER, _NUMBER)),
    }


def _table(rows: Sequence[tuple[Any, ...]], types: Sequence[pa.DataType]) -> pa.Table:
    """Kuzu takes columns by position, so their names do not matter."""
    return tabulate(rows, pa.schema({f"column{place}": kind for place, kind in enumerate(types)}))
