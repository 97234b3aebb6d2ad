"""`harkback graph`."""

import json
import sys
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from harkback import Client
from harkback.v1 import graph_pb2 as pb
from harkback_server.cli.options import JsonOption, UserOption, client_command, count_option, pairs
from harkback_server.cli.output import counted, minute, show, show_json, show_list, show_table, warn

graph = typer.Typer(help="Look at a user's entities and how they are connected.", no_args_is_help=True)

EntityArgument = Annotated[str, typer.Argument(help="An entity's name or id.", show_default=False)]
LimitOption = Annotated[int, count_option("The most to show.", least=1)]
WeakOption = Annotated[bool, typer.Option("--weak", help="Include everyday nouns.")]

_ENTITY_HEADER = ["id", "type", "mentions", "name"]


class Format(StrEnum):
    JSON = "json"
    GRAPHML = "graphml"


@graph.command()
@client_command
def entities(
    client: Client,
    user: UserOption,
    query: Annotated[str, typer.Argument(help="A name or a description, or part of one.")] = "",
    types: Annotated[
        list[str] | None, typer.Option("--type", help="Only this type; can be repeated.")
    ] = None,
    weak: WeakOption = False,
    limit: LimitOption = 50,
    as_json: JsonOption = False,
) -> None:
    """Find entities, or list the most mentioned."""
    found = client.find_entities(user, query, types=types or (), include_weak=weak)
    show_list(islice(found, limit), as_json, _ENTITY_HEADER, _entity_cells)


@graph.command("show")
@client_command
def show_entity(
    client: Client, entity: EntityArgument, user: UserOption, as_json: JsonOption = False
) -> None:
    """Show an entity's names, relations and latest turns."""
    found = client.get_entity(user, entity)
    if as_json:
        return show_json(found)
    show_table(_ENTITY_HEADER, [_entity_cells(found.entity)])
    if found.relations.edges:
        show()
        _show_edges(found.relations)
    show()
    show_table(["said", "turn", "text"], [_turn_cells(turn) for turn in found.turns])
    return None


@graph.command()
@client_command
def mentions(
    client: Client,
    user: UserOption,
    entity: Annotated[str, typer.Argument(help="Only this entity's.")] = "",
    call: Annotated[str, typer.Option(help="Only in this call.", show_default=False)] = "",
    weak: WeakOption = False,
    as_json: JsonOption = False,
) -> None:
    """List the places in turns that refer to entities."""
    show_list(
        client.list_mentions(user, entity=entity, call_id=call, include_weak=weak),
        as_json,
        ["call", "turn", "place", "entity", "type", "text"],
        lambda each: [
            each.call_id,
            each.turn_id,
            f"{each.start}-{each.end}",
            each.entity_id,
            each.type,
            each.text,
        ],
    )


@graph.command()
@client_command
def timeline(client: Client, entity: EntityArgument, user: UserOption, as_json: JsonOption = False) -> None:
    """List every turn that mentions an entity, oldest first."""
    show_list(client.timeline(user, entity), as_json, ["said", "turn", "text"], _turn_cells)


@graph.command()
@client_command
def neighbours(
    client: Client,
    entity: EntityArgument,
    user: UserOption,
    degrees: Annotated[int, count_option("How far to go.", least=1)] = 1,
    limit: LimitOption = 50,
    as_json: JsonOption = False,
) -> None:
    """List the entities within some degrees of one."""
    found = client.neighbours(user, entity, degrees=degrees, limit=limit)
    if as_json:
        return show_json(found)
    show_table(
        ["degree", *_ENTITY_HEADER], [[each.distance, *_entity_cells(each)] for each in found.graph.entities]
    )
    if found.total > limit:
        warn(f"{limit:,} of {found.total:,} are shown; raise --limit for more")
    return None


@graph.command()
@client_command
def paths(
    client: Client,
    start: EntityArgument,
    goal: EntityArgument,
    user: UserOption,
    degrees: Annotated[int, count_option("The most steps in a path.", least=1)] = 4,
    limit: LimitOption = 3,
    as_json: JsonOption = False,
) -> None:
    """Show how two entities are connected."""
    found = client.find_paths(user, start, goal, degrees=degrees, limit=limit)
    if as_json:
        return show_json(found)
    if not found.paths:
        warn(f"they are not connected within {counted(degrees, 'step')}")
    for place, path in enumerate(found.paths):
        show(("\n" if place else "") + " > ".join(entity.name for entity in path.entities))
        _show_edges(path)
    return None


@graph.command()
@client_command
def communities(
    client: Client, user: UserOption, limit: LimitOption = 20, as_json: JsonOption = False
) -> None:
    """Group the entities that come up together."""
    show_list(
        client.communities(user, limit=limit).communities,
        as_json,
        ["size", "most central"],
        lambda group: [len(group.entities), ", ".join(entity.name for entity in group.entities[:8])],
    )


@graph.command()
@client_command
def central(client: Client, user: UserOption, limit: LimitOption = 20, as_json: JsonOption = False) -> None:
    """Rank entities by PageRank."""
    ranked = client.central_entities(user, limit=limit).entities
    show_list(
        ranked, as_json, ["rank", *_ENTITY_HEADER], lambda e: [f"{e.centrality:.4f}", *_entity_cells(e)]
    )


@graph.command()
@client_command
def export(
    client: Client,
    user: UserOption,
    file: Annotated[
        Path | None, typer.Argument(help="By default, standard output.", show_default=False)
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="By default graphml for a .graphml file, else json.")
    ] = None,
    limit: Annotated[int, count_option("Only so many of the most prominent entities.")] = 0,
) -> None:
    """Write the graph as GraphML or as node-link JSON."""
    is_graphml = (
        format == Format.GRAPHML if format else file is not None and file.suffix.lower() == ".graphml"
    )
    document = b"".join(client.export_graph(user, "graphml" if is_graphml else "json", limit=limit))
    if file:
        file.touch(mode=0o600)
        file.write_bytes(document)
    elif sys.stdout.isatty():
        show(document.decode())
    else:
        sys.stdout.buffer.write(document)


@graph.command()
@client_command
def query(
    client: Client,
    cypher: Annotated[str, typer.Argument(help="One read-only Cypher query.", show_default=False)],
    user: UserOption,
    parameters: Annotated[
        list[str] | None, typer.Option("--parameter", "-p", metavar="NAME=TEXT", help="The value of `$NAME`.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run Cypher on a copy of the user's graph."""
    from google.protobuf.json_format import MessageToDict

    result = client.query_graph(user, cypher, pairs(parameters, "--parameter"))
    if as_json:
        return show_json(result)
    rows = [[_cell(value) for value in MessageToDict(row)] for row in result.rows]
    show_table([column.name for column in result.columns], rows)
    if result.truncated:
        warn(f"only the first {counted(len(rows), 'row')} are shown")
    return None


def _entity_cells(entity: pb.Entity) -> list[object]:
    others = [name for name in (*entity.aliases, *entity.descriptions) if name != entity.name]
    name = f"{entity.name} ({', '.join(others[:5])})" if others else entity.name
    return [entity.id, entity.type, entity.mention_count, name]


def _turn_cells(found: pb.MentioningTurn) -> list[object]:
    return [minute(found.turn.said_at), f"{found.turn.call_id or 'note'} {found.turn.id}", found.turn.text]


def _show_edges(picture: pb.Graph) -> None:
    names = {entity.id: entity.name for entity in picture.entities}
    show_table(
        ["last said", "turns", "edge"],
        [
            [
                minute(e.last_said_at),
                e.turn_count,
                f"{names[e.subject_id]} [{e.predicate}] {names[e.object_id]}",
            ]
            for e in picture.edges
        ],
    )


def _cell(value: object) -> object:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
