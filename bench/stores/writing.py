"""Writes seed calls into a journal as one user's, with all that the indexer would have kept for them."""

from collections import defaultdict
from collections.abc import Hashable

import msgspec
import numpy as np
from msgspec.structs import replace
from sqlalchemy import Connection, Table, insert

from bench.stores.seed import SeedCall, SeedTurn
from harkback_graph.entities import SPEAKER, Form, LinkedTurn, Relation, entity_id, pack_links
from harkback_server.episodes.episode import Episode
from harkback_server.facts.statement import Statement
from harkback_server.journal import schema
from harkback_server.journal.episodes import State, Stored, write_episodes
from harkback_server.journal.links import link_revisions, turn_links
from harkback_server.journal.progress import record_progress
from harkback_server.journal.turns import turn_row
from harkback_server.journal.users import ensure_user, take_numbers
from harkback_server.language.analysis import TIME
from harkback_server.service import Service
from harkback_server.turns import DEFAULT_TENANT, UserName

_CALLS_AT_ONCE = 500


class UserWriter:
    def __init__(self, service: Service, connection: Connection, user_id: str) -> None:
        self._service, self._connection = service, connection
        self._key = ensure_user(connection, UserName(DEFAULT_TENANT, user_id)).key
        self._seq = 0
        self._entities: dict[Hashable, int] = {}
        self._rows: defaultdict[Table, list[dict[str, object]]] = defaultdict(list)
        self._episodes: list[Stored] = []

    def add(self, call: SeedCall, call_id: str, started_at: int, edition: int) -> None:
        """Names are the same entities within an edition, and everyday nouns are the same throughout."""
        shift = started_at - call.turns[0].turn.said_at
        numbers = {each.turn.number: number for number, each in enumerate(call.turns, self._seq + 1)}
        self._seq += len(numbers) + 1  # the last is the call's end
        for each in call.turns:
            number = numbers[each.turn.number]
            self._add_turn(each, call_id, number, shift)
            links = pack_links(self._linked(each.links, number, (call.user, edition)))
            self._row(turn_links, number=number, revision=number, merged_at=0, data=links)
        self._row(schema.calls, id=call_id, started_at=started_at, heard_at=started_at, ended_seq=self._seq)
        self._episodes += [
            Stored(_moved(episode, call_id, numbers, shift, edition), State.NOTHING)
            for episode in call.episodes
        ]
        if len(self._rows[schema.calls]) == _CALLS_AT_ONCE:
            self._write()

    def finish(self) -> None:
        self._row(link_revisions, revision=self._seq)
        self._write()
        take_numbers(self._connection, self._key, self._seq)
        for stage in self._service.indexer.stages:
            if stage.is_shared:
                record_progress(self._connection, self._key, stage.name, self._seq)

    def _add_turn(self, seed: SeedTurn, call_id: str, number: int, shift: int) -> None:
        place = {
            "call_id": call_id,
            "said_at": seed.turn.said_at + shift,
            "number": number,
            "arrival": number,
        }
        self._rows[schema.turns].append(turn_row(self._key, replace(seed.turn, **place)))
        analysis = seed.analysis
        if analysis.events:
            analysis = replace(analysis, events=(np.frombuffer(analysis.events, TIME) + shift).tobytes())
        embedding = self._service.spaces.active.analysis.name
        self._row(schema.outputs, number=number, model=embedding, data=msgspec.msgpack.encode(analysis))
        self._row(schema.outputs, number=number, model=self._service.parse.name, data=seed.parse)

    def _linked(self, links: LinkedTurn, number: int, edition: Hashable) -> LinkedTurn:
        ids = {SPEAKER: SPEAKER}
        for mention in links.mentions:
            identity = mention.key if mention.form == Form.TERM else (edition, mention.entity)
            ids.setdefault(
                mention.entity, self._entities.setdefault(identity, entity_id(number, mention.end))
            )
        return replace(
            links,
            number=number,
            mentions=tuple(replace(each, entity=ids[each.entity]) for each in links.mentions),
            relations=tuple(
                Relation(ids[each.subject], each.predicate, ids[each.object])
                for each in links.relations
                if each.subject in ids and each.object in ids
            ),
        )

    def _row(self, table: Table, **values: object) -> None:
        self._rows[table].append({"user_key": self._key, **values})

    def _write(self) -> None:
        for table, rows in self._rows.items():  # turns come first, and the others refer to them
            self._connection.execute(insert(table), rows)
        write_episodes(self._connection, self._key, self._episodes)
        self._rows.clear()
        self._episodes.clear()


def _moved(episode: Episode, call_id: str, numbers: dict[int, int], shift: int, edition: int) -> Episode:
    def moved(statement: Statement) -> Statement:
        return replace(
            statement,
            id=f"{statement.id}-{numbers[statement.sources[0]]}",
            sources=tuple(numbers[number] for number in statement.sources),
            said_at=statement.said_at + shift,
            true_at=statement.true_at + shift,
            meaning=replace(statement.meaning, key=f"{statement.key}-{edition}"),
            rewords="",
        )

    return replace(
        episode,
        call_id=call_id,
        turns=tuple(numbers[number] for number in episode.turns),
        first=(episode.first[0] + shift, numbers[episode.first[1]]),
        last=(episode.last[0] + shift, numbers[episode.last[1]]),
        cues={numbers[number]: cues for number, cues in episode.cues.items()},
        statements=tuple(map(moved, episode.statements)),
    )
