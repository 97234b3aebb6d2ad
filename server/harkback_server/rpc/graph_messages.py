"""Entities, mentions and pictures as messages."""

from collections.abc import Iterable

from harkback.v1 import graph_pb2 as pb
from harkback_graph.entities import Mention
from harkback_graph.picture import Picture, ShownEntity
from harkback_server.rpc.wire import timestamp, turn_message
from harkback_server.turns import Turn


def mention_message(turn: Turn, mention: Mention) -> pb.Mention:
    return pb.Mention(
        entity_id=str(mention.entity),
        call_id=turn.call_id,
        turn_id=turn.id,
        start=mention.start,
        end=mention.end,
        text=mention.text,
        type=mention.type,
        confidence=round(mention.confidence, 4),
    )


def mentioning_turn(turn: Turn, mentions: Iterable[Mention]) -> pb.MentioningTurn:
    return pb.MentioningTurn(
        turn=turn_message(turn), mentions=[mention_message(turn, each) for each in mentions]
    )


def entity_message(entity: ShownEntity) -> pb.Entity:
    return pb.Entity(
        id=entity.id,
        name=entity.name,
        type=entity.type,
        aliases=entity.aliases,
        descriptions=entity.descriptions,
        mention_count=entity.mention_count,
        distance=entity.distance,
        centrality=entity.centrality,
    )


def graph_message(picture: Picture) -> pb.Graph:
    message = pb.Graph(entities=map(entity_message, picture.entities))
    for edge in picture.edges:
        added = message.edges.add(
            subject_id=edge.subject_id,
            predicate=edge.predicate,
            object_id=edge.object_id,
            turn_count=edge.turn_count,
            first_said_at=timestamp(edge.first_said_at),
            last_said_at=timestamp(edge.last_said_at),
        )
        for call_id, turn_id in edge.sources:
            added.sources.add(call_id=call_id, turn_id=turn_id)
    return message
