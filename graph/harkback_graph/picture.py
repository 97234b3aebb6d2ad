"""A part of a graph, ready to show, and what networkx can say about it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import networkx as nx

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class ShownEntity:
    id: str
    name: str
    type: str
    aliases: tuple[str, ...] = ()
    descriptions: tuple[str, ...] = ()
    mention_count: int = 0
    distance: int = 0
    centrality: float = 0.0


@dataclass(frozen=True, slots=True)
class ShownEdge:
    subject_id: str
    predicate: str
    object_id: str
    turn_count: int
    first_said_at: int  # microseconds since the Unix epoch
    last_said_at: int
    sources: tuple[tuple[str, str], ...]  # call id and turn id, newest first


@dataclass(frozen=True, slots=True)
class Picture:
    entities: Sequence[ShownEntity] = ()
    edges: Sequence[ShownEdge] = ()


def central_entities(picture: Picture) -> list[ShownEntity]:
    """The most central first."""
    ranks = nx.pagerank(_weighted(picture))
    ranked = [replace(entity, centrality=ranks[entity.id]) for entity in picture.entities]
    return sorted(ranked, key=lambda entity: -entity.centrality)


def communities(picture: Picture) -> list[list[ShownEntity]]:
    """The largest first, each with its most central entity first."""
    ranked = central_entities(picture)
    places = {entity.id: place for place, entity in enumerate(ranked)}
    # Sets of strings are ordered differently in each process, which would defeat the seed.
    groups = nx.community.louvain_communities(nx.relabel_nodes(_weighted(picture), places), seed=0)
    ordered = sorted((sorted(group) for group in groups if len(group) > 1), key=lambda g: (-len(g), g[0]))
    return [[ranked[place] for place in group] for group in ordered]


def as_json(picture: Picture) -> str:
    return json.dumps(nx.node_link_data(_attributed(picture), edges="edges"), ensure_ascii=False)


def as_graphml(picture: Picture) -> str:
    """GraphML has no lists, so each is a JSON array. Characters that XML forbids become U+FFFD."""
    graph = _attributed(picture)
    for attributes in (*graph.nodes.values(), *(edge[2] for edge in graph.edges(data=True))):
        lists = {name: value for name, value in attributes.items() if isinstance(value, list)}
        attributes |= {name: json.dumps(value, ensure_ascii=False) for name, value in lists.items()}
    # Lines are split on more than "\n", so the writer's own generator would change users' text.
    writer = nx.readwrite.graphml.GraphMLWriter(graph, named_key_ids=True)
    return _NOT_XML.sub("\ufffd", str(writer))


def _weighted(picture: Picture) -> "nx.Graph[str]":
    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from(entity.id for entity in picture.entities)
    graph.add_weighted_edges_from((e.subject_id, e.object_id, e.turn_count) for e in picture.edges)
    return graph


def _attributed(picture: Picture) -> "nx.MultiDiGraph[str]":
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for entity in picture.entities:
        graph.add_node(
            entity.id,
            label=entity.name,
            type=entity.type,
            aliases=list(entity.aliases),
            descriptions=list(entity.descriptions),
            mention_count=entity.mention_count,
        )
    for key, edge in enumerate(picture.edges):
        graph.add_edge(
            edge.subject_id,
            edge.object_id,
            key,
            predicate=edge.predicate,
            weight=edge.turn_count,
            first_said_at=(_EPOCH + timedelta(microseconds=edge.first_said_at)).isoformat(),
            last_said_at=(_EPOCH + timedelta(microseconds=edge.last_said_at)).isoformat(),
            sources=[{"call_id": call_id, "turn_id": turn_id} for call_id, turn_id in edge.sources],
        )
    return graph
