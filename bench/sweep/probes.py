"""One use of each RPC. Reads come first, then writes, then deletions."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from bench.stores.shelf import user_name

USER = user_name()
CALL = "sweep"  # holds a turn for each round that changes something
SMALL_USER = "small"
FEW = 3  # rounds of a probe that uses something up


@dataclass(frozen=True)
class Round:
    """What a probe works on. No two rounds have the same."""

    number: int
    query: str
    call: str
    turn: str
    entity: str  # a name from the history
    pair: Sequence[str]  # the ids of two entities of a turn in `CALL`
    colleague: str  # the name of the second
    fact: str
    spare_fact: str
    export: bytes  # of `SMALL_USER`


@dataclass(frozen=True)
class Probe:
    rpc: str
    call: Callable[[Any, Round], Any]  # takes either client
    command: str = ""  # formatted with the round as `r`; `-u USER` is added unless it begins with "!"
    rounds: int = 20


def _records(r: Round) -> list[dict[str, object]]:
    return [{"id": f"{r.number}-{n}", "amount": n / 4, "shop": f"shop {n % 7}"} for n in range(100)]


PROBES = (
    Probe("Recall", lambda c, r: c.recall(USER, r.query), "recall {r.query!r}", rounds=300),
    Probe("Brief", lambda c, r: c.brief(USER), "brief"),
    Probe("ReadAround", lambda c, r: c.read_around(USER, r.call, r.turn)),
    Probe("GetTimeZone", lambda c, r: c.get_time_zone(USER)),
    Probe("ListTurns", lambda c, r: c.list_turns(USER, r.call), "turns --call {r.call}"),
    Probe("ListCalls", lambda c, r: c.list_calls(USER)),
    Probe("ListUsers", lambda c, r: c.list_users(), "!users"),
    Probe("GetStatus", lambda c, r: c.status(), "!status"),
    Probe("ListFacts", lambda c, r: c.list_facts(USER), rounds=FEW),
    Probe("ListEpisodes", lambda c, r: c.list_episodes(USER, r.call), "episodes --call {r.call}"),
    Probe("ListBanks", lambda c, r: c.list_banks(), "!facts banks"),
    Probe("ListMentions", lambda c, r: c.list_mentions(USER, call_id=r.call), "graph mentions {r.entity!r}"),
    Probe("FindEntities", lambda c, r: c.find_entities(USER, r.entity), "graph entities {r.entity!r}"),
    Probe("GetEntity", lambda c, r: c.get_entity(USER, r.entity), "graph show {r.entity!r}"),
    Probe("GetTimeline", lambda c, r: c.timeline(USER, r.entity), "graph timeline {r.entity!r}"),
    Probe("GetNeighbours", lambda c, r: c.neighbours(USER, r.entity), "graph neighbours {r.entity!r}", FEW),
    Probe(
        "FindPaths",
        lambda c, r: c.find_paths(USER, r.entity, r.pair[0]),
        "graph paths {r.entity!r} {r.pair[0]}",
        FEW,
    ),
    Probe("GetGraph", lambda c, r: c.get_graph(USER), rounds=FEW),
    Probe("ListCommunities", lambda c, r: c.communities(USER), "graph communities", 1),
    Probe("ListCentralEntities", lambda c, r: c.central_entities(USER), "graph central", 1),
    Probe("ExportGraph", lambda c, r: c.export_graph(USER, limit=200), "graph export --limit 200", 1),
    Probe(
        "QueryGraph",
        lambda c, r: c.query_graph(USER, "MATCH (e:Entity) RETURN count(e)"),
        "graph query 'MATCH (e:Entity) RETURN count(e)'",
        1,
    ),
    Probe("LinkEntities", lambda c, r: c.link_entities([r.query]), rounds=FEW),
    Probe(
        "Remember",
        lambda c, r: c.remember(USER, f"new-{r.number}", [r.query]),
        "remember {r.query!r} --call new-{r.number}",
    ),
    Probe("EndCall", lambda c, r: c.end_call(USER, f"new-{r.number}")),
    Probe("AddNote", lambda c, r: c.add_note(USER, r.query), "note {r.query!r}"),
    Probe("Flush", lambda c, r: c.flush(USER), "flush", 1),
    Probe("Distill", lambda c, r: c.distill(USER), "distill", 1),
    Probe(
        "AddFact",
        lambda c, r: c.add_fact(USER, f"The locker is number {r.number}."),
        "facts add 'The gate is number {r.number}.'",
        FEW,
    ),
    Probe("PinFact", lambda c, r: c.pin_fact(USER, r.fact, True), "facts pin {r.fact}", FEW),
    Probe(
        "RenameEntity",
        lambda c, r: c.rename_entity(USER, r.pair[0], f"Name {r.number}"),
        "rename {r.pair[0]} Name{r.number}",
        FEW,
    ),
    Probe(
        "AddAlias",
        lambda c, r: c.add_alias(USER, r.pair[0], f"Alias {r.number}"),
        "alias {r.pair[0]} Alias{r.number}",
        FEW,
    ),
    Probe(
        "MergeEntities", lambda c, r: c.merge_entities(USER, *r.pair), "merge {r.pair[0]} {r.pair[1]}", FEW
    ),
    Probe(
        "SplitEntity",
        lambda c, r: c.split_entity(USER, r.pair[0], text=r.colleague),
        "split {r.pair[0]} --text {r.colleague}",
        FEW,
    ),
    Probe(
        "PutRecords",
        lambda c, r: c.put_records(USER, f"t{r.number}", _records(r), key_field="id"),
        rounds=FEW,
    ),
    Probe(
        "StreamRecords",
        lambda c, r: c.stream_records(USER, f"t{r.number}", _records(r), key_field="id"),
        rounds=FEW,
    ),
    Probe("ListCollections", lambda c, r: c.list_collections(USER), "records list", FEW),
    Probe("DescribeRecords", lambda c, r: c.describe_records(USER, f"t{r.number}"), "records describe", FEW),
    Probe(
        "QueryRecords",
        lambda c, r: c.query_records(USER, f"select sum(amount) from t{r.number}"),
        "records query 'select sum(amount) from t0'",
        FEW,
    ),
    Probe("ExportUser", lambda c, r: c.export_user(SMALL_USER), f"!export -u {SMALL_USER}", FEW),
    Probe(
        "ImportUser", lambda c, r: c.import_user(io.BytesIO(r.export), user_id=f"copy-{r.number}"), rounds=FEW
    ),
    Probe("Relink", lambda c, r: c.relink(SMALL_USER), rounds=FEW),
    Probe("Reindex", lambda c, r: c.reindex(), rounds=1),
    Probe("Check", lambda c, r: c.check(dry_run=True), rounds=1),
    Probe(
        "DeleteRecords", lambda c, r: c.delete_records(USER, f"t{r.number}", [f"{r.number}-1"]), rounds=FEW
    ),
    Probe("DropCollection", lambda c, r: c.drop_collection(USER, f"t{r.number}"), rounds=FEW),
    Probe("CorrectFact", lambda c, r: c.correct_fact(USER, r.fact, f"The code is {r.number}."), rounds=FEW),
    Probe("DeleteFact", lambda c, r: c.delete_fact(USER, r.spare_fact), "facts delete {r.spare_fact}", FEW),
    Probe("Forget", lambda c, r: c.forget(USER, call_id=f"new-{r.number}", whole_call=True), rounds=FEW),
    Probe("DeleteUser", lambda c, r: c.delete_user(f"copy-{r.number}"), rounds=FEW),
)
