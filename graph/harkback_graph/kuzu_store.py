"""Every user's graph in one Kuzu database. No other module knows Kuzu.

Kuzu scans a whole table for a `$parameter` key, so a user's key is written into the query, as an integer.
Everything else goes in as Arrow tables. `COPY` forces a checkpoint, so it serves new databases only.
"""

import importlib.util  # noqa: F401  Kuzu uses it without importing it.
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any

import kuzu
import pyarrow as pa
import pyarrow.compute as pc

from harkback_graph.tables import LABELS, MENTIONS, RELATIONS, LinkTables, tabulate

MIB = 1 << 20

# Each checkpoint leaks some of the address space that Kuzu reserves, until the database is closed.
_CHECKPOINTS_BEFORE_REOPENING = 100
_TURNS_LOADED_AT_ONCE = 1 << 17

_SCHEMA = """
CREATE NODE TABLE Owner(owner INT64 PRIMARY KEY,
    version INT64, seq INT64, links INT64, episodes INT64, newest INT64);
CREATE NODE TABLE Turn(node INT64 PRIMARY KEY, owner INT64, number INT64);
CREATE NODE TABLE Entity(node STRING PRIMARY KEY, owner INT64, id INT64);
CREATE NODE TABLE Episode(node INT64 PRIMARY KEY,
    owner INT64, title STRING, started_at INT64, ended_at INT64);
CREATE REL TABLE MENTIONS(FROM Turn TO Entity,
    start INT32, stop INT32, text STRING, key STRING, type STRING, form INT8, confidence FLOAT);
CREATE REL TABLE NAMES(FROM Turn TO Entity, text STRING, is_name BOOLEAN, rank INT64);
CREATE REL TABLE RELATES(FROM Entity TO Entity, predicate STRING, turn INT64);
CREATE REL TABLE PART_OF(FROM Turn TO Episode);
"""
_OWNERS = pa.schema(dict.fromkeys(("owner", "version", "seq", "links", "episodes", "newest"), pa.int64()))
_EPISODES = pa.schema(
    {"turns": pa.list_(pa.int64()), "title": pa.string(), "started_at": pa.int64(), "ended_at": pa.int64()}
)


class StoreError(Exception):
    """Kuzu failed. Its message may quote a user's words, so keep it out of logs."""

    @property
    def is_out_of_memory(self) -> bool:
        return str(self).startswith(("Buffer manager", "std::bad_alloc"))


@dataclass(frozen=True, slots=True)
class Progress:
    """How much of one user's journal the store holds."""

    version: int = 0  # the user's, when the store last had all that there was
    seq: int = 0  # removals up to this change
    links: int = 0  # the revision of the links
    episodes: int = 0  # the revision of the episodes
    newest: int = 0  # the highest turn number; links for a higher one replace nothing


@dataclass(frozen=True, slots=True)
class Update:
    user_key: int
    before: Progress
    after: Progress
    links: LinkTables
    removed: Sequence[int] = ()
    # Each is (turn numbers, title, start, end), and replaces the episodes that it shares a turn with.
    episodes: Sequence[tuple[Sequence[int], str, int, int]] = ()

    @property
    def grouped(self) -> list[int]:
        return [number for numbers, *_ in self.episodes for number in numbers]


class KuzuStore:
    """One thread at a time: the caller locks. An entity's names are on its edges, and go with them."""

    def __init__(self, path: Path, buffer_mib: int = 512, bulk: bool = False) -> None:
        """`bulk` writes several times faster, without transactions: throw the store away if one fails."""
        self._path = path
        self._bulk = bulk
        self._buffer_mib = buffer_mib
        self._checkpoints = 0
        is_new = not path.exists()
        self._session = _Session(path, buffer_mib)
        if is_new:
            self._session.run(_SCHEMA)

    def progress(self) -> dict[int, Progress]:
        table = self._session.table("MATCH (o:Owner) RETURN o.*", _OWNERS)
        return {row.pop("owner"): Progress(**row) for row in table.to_pylist()}

    def load(self, user_key: int, newest: int = 0) -> LinkTables:
        """All of a user's links, for an empty graph. They replace nothing, so `turns` is empty.

        With the `newest` of their progress, a long history is read in parts that fit in Kuzu's cache.
        """

        def edges(source: str, name: str, columns: str, schema: pa.Schema, where: str = "") -> pa.Table:
            match = f"MATCH (a:{source})-[r:{name}]->(b:Entity) WHERE a.owner = {user_key:d}{where}"
            return self._session.table(f"{match} AND b.owner = {user_key:d} RETURN {columns}", schema)

        def mentions(after: int | None, up_to: int | None) -> pa.Table:
            where = f" AND a.number > {after:d}" if after else ""
            where += f" AND a.number <= {up_to:d}" if up_to else ""
            return edges("Turn", "MENTIONS", "a.number, b.id, r.*", MENTIONS, where).sort_by("turn")

        cuts = [None, *range(_TURNS_LOADED_AT_ONCE, newest, _TURNS_LOADED_AT_ONCE), None]
        return LinkTables(
            turns=(),
            mentions=pa.concat_tables(starmap(mentions, pairwise(cuts))),
            relations=edges("Entity", "RELATES", "r.turn, a.id, r.predicate, b.id", RELATIONS),
            labels=edges("Turn", "NAMES", "a.number, b.id, r.*", LABELS),
        )

    def write(self, updates: Sequence[Update]) -> None:
        """One transaction for all these users, each at most once, with their progress."""
        with self._transaction():
            self._clear_replaced(updates)
            self._add_links(updates)
            self._add_episodes(updates)
            self._each_row(
                tabulate([(update.user_key, *astuple(update.after)) for update in updates], _OWNERS),
                "MERGE (o:Owner {owner: owner}) "
                "SET o.version = version, o.seq = seq, o.links = links, "
                "o.episodes = episodes, o.newest = newest",
            )

    def checkpoint(self, log_bytes: int) -> bool:
        """Moves the write-ahead log into the database, if it is at least this long."""
        log = self._path.with_name(f"{self._path.name}.wal")
        if not log.exists() or log.stat().st_size < log_bytes:
            return False
        self._session.run("CHECKPOINT")
        self._checkpoints += 1
        if self._checkpoints % _CHECKPOINTS_BEFORE_REOPENING == 0:
            self._session.close()
            self._session = _Session(self._path, self._buffer_mib)
        return True

    def counts(self) -> dict[str, int]:
        """The size of each table. It reads every value, so damage shows as an error, a crash or a hang."""
        nodes = {name: f"(x:{name})" for name in ("Owner", "Turn", "Entity", "Episode")}
        edges = {name: f"()-[x:{name}]->()" for name in ("MENTIONS", "NAMES", "RELATES", "PART_OF")}
        counts = {}
        for name, pattern in (nodes | edges).items():
            columns = [row[1] for row in self._session.rows(f"CALL table_info('{name}') RETURN *")]
            extremes = "".join(f", max(x.{column})" for column in columns)
            counts[name] = self._session.rows(f"MATCH {pattern} RETURN count(*){extremes}")[0][0]
        return counts

    def close(self, keep: bool = True) -> None:
        """Kuzu would checkpoint as it closes, and then it holds the interpreter lock."""
        try:
            with suppress(StoreError):
                self._session.run("CHECKPOINT" if keep else "CALL force_checkpoint_on_close = false")
        finally:
            self._session.close()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        if self._bulk:
            yield
            return
        self._session.run("BEGIN TRANSACTION")
        yield  # Kuzu rolls back by itself when a statement fails
        self._session.run("COMMIT")

    def _clear_replaced(self, updates: Sequence[Update]) -> None:
        def stored(numbers: Callable[[Update], Iterable[int]]) -> pa.Table:
            return _turns(updates, lambda u: (number for number in numbers(u) if number <= u.before.newest))

        turn = "MATCH (t:Turn {node: node})"
        self._each_row(
            stored(lambda u: (*u.removed, *u.grouped) if u.before.episodes else ()),
            f"{turn}-[:PART_OF]->(e:Episode) WITH DISTINCT e DETACH DELETE e",
        )
        unlinked = stored(lambda u: (*u.removed, *u.links.turns))
        for edge in ("MENTIONS", "NAMES"):
            self._each_row(unlinked, f"{turn}-[r:{edge}]->(:Entity) DELETE r")
        self._each_row(
            unlinked,
            "MATCH (a:Entity)-[r:RELATES]->(:Entity) WHERE a.owner = owner AND r.turn = number DELETE r",
        )
        self._each_row(stored(lambda u: u.removed), f"{turn} DETACH DELETE t")

    def _add_links(self, updates: Sequence[Update]) -> None:
        mentions = _of_all(updates, [update.links.mentions for update in updates])
        labels = _of_all(updates, [update.links.labels for update in updates])
        relations = _of_all(updates, [update.links.relations for update in updates])
        self._each_row(
            _turns(updates, lambda u: (*u.links.turns, *u.grouped)),
            "MERGE (t:Turn {node: node}) ON CREATE SET t.owner = owner, t.number = number",
        )
        ends = ((mentions, "entity"), (labels, "entity"), (relations, "subject"), (relations, "object"))
        entities = pa.concat_tables(
            [pa.table({"owner": table["owner"], "id": table[end]}) for table, end in ends]
        )
        entities = entities.group_by(["owner", "id"], use_threads=False).aggregate([])
        self._each_row(
            entities.append_column("node", _entity_nodes(entities, "id")),
            "MERGE (e:Entity {node: node}) ON CREATE SET e.owner = owner, e.id = id",
        )
        for name, table in (("MENTIONS", mentions), ("NAMES", labels)):
            properties = table.drop_columns(["turn", "entity", "owner"])
            sources, targets = _turn_nodes(table, "turn"), _entity_nodes(table, "entity")
            self._add_edges(("Turn", name, "Entity"), sources, targets, properties)
        sources, targets = _entity_nodes(relations, "subject"), _entity_nodes(relations, "object")
        self._add_edges(
            ("Entity", "RELATES", "Entity"), sources, targets, relations.select(["predicate", "turn"])
        )

    def _add_episodes(self, updates: Sequence[Update]) -> None:
        episodes = _of_all(
            updates, [tabulate(update.episodes, _EPISODES) for update in updates]
        ).combine_chunks()
        episodes = episodes.append_column("id", pc.list_element(episodes["turns"], 0))
        nodes = _turn_nodes(episodes, "id")
        self._each_row(
            episodes.drop_columns(["turns"]).append_column("node", nodes),
            "CREATE (:Episode {node: node, owner: owner, title: title, "
            "started_at: started_at, ended_at: ended_at})",
        )
        parents = pc.list_parent_indices(episodes["turns"])
        parts = pa.table(
            {"owner": episodes["owner"].take(parents), "turn": pc.list_flatten(episodes["turns"])}
        )
        self._add_edges(("Turn", "PART_OF", "Episode"), _turn_nodes(parts, "turn"), nodes.take(parents))

    def _add_edges(
        self,
        kind: tuple[str, str, str],
        sources: pa.Array,
        targets: pa.Array,
        properties: pa.Table | None = None,
    ) -> None:
        columns = {name: properties[name] for name in properties.column_names} if properties else {}
        edges = pa.table({"source": sources, "target": targets, **columns})
        if self._bulk:
            self._session.copy(kind[1], edges)
            return
        assigned = ", ".join(f"{name}: {name}" for name in columns)
        # Without the WITH between the two matches, Kuzu builds their cross product.
        self._each_row(
            edges,
            f"MATCH (a:{kind[0]} {{node: source}}) WITH * MATCH (b:{kind[2]} {{node: target}}) "
            f"CREATE (a)-[:{kind[1]} {{{assigned}}}]->(b)",
        )

    def _each_row(self, table: pa.Table, statement: str) -> None:
        if len(table):
            self._session.run(f"LOAD FROM $rows {statement}", {"rows": table.combine_chunks()})


@contextmanager
def throwaway_copy(schema: str, tables: Mapping[str, pa.Table], buffer_mib: int) -> Iterator["_Session"]:
    """A database in memory that holds these tables, and can then only be read."""
    session = _Session(None, buffer_mib)
    try:
        session.run(schema)
        for name, table in tables.items():
            session.copy(name, table)
        session.run("BEGIN TRANSACTION READ ONLY")
        yield session
    finally:
        session.close()


class _Session:
    def __init__(self, path: Path | None, buffer_mib: int) -> None:
        # Kuzu reserves `max_db_size` of address space, and a memory limit counts it.
        reserved = 1 << 40 if path else 8 * MIB
        with _failures():
            self._database = kuzu.Database(
                path,
                buffer_pool_size=buffer_mib * MIB,
                max_num_threads=1,
                max_db_size=reserved,
                auto_checkpoint=False,
            )
            self._connection = kuzu.Connection(self._database)

    def run(self, statements: str, parameters: dict[str, Any] | None = None) -> None:
        with _failures():
            results = self._connection.execute(statements, parameters)
            for result in results if isinstance(results, list) else [results]:
                result.close()

    def copy(self, name: str, rows: pa.Table) -> None:
        if len(rows):
            self.run(f"COPY {name} FROM $rows", {"rows": rows})

    def table(self, query: str, schema: pa.Schema) -> pa.Table:
        with self.result(query) as result:
            return result.get_as_arrow(chunk_size=65_536).rename_columns(schema.names)

    def rows(self, query: str) -> list[Any]:
        with self.result(query) as result:
            return result.get_all()

    @contextmanager
    def result(self, query: str, parameters: dict[str, Any] | None = None) -> Iterator[kuzu.QueryResult]:
        with _failures():
            result = self._connection.execute(query, parameters)
            assert not isinstance(result, list)
            with result:  # one that outlives its database crashes the process
                yield result

    def close(self) -> None:
        with _failures():
            self._connection.close()
            self._database.close()


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, IndexError, ValueError) as error:  # what its C++ exceptions become
        raise StoreError(str(error)) from None


def _of_all(updates: Sequence[Update], tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(
        table.append_column("owner", pa.repeat(update.user_key, len(table)))
        for update, table in zip(updates, tables, strict=True)
    )


def _turn_nodes(table: pa.Table, column: str) -> pa.Array:
    return pc.add(pc.shift_left(table["owner"], 32), table[column])


def _entity_nodes(table: pa.Table, column: str) -> pa.Array:
    return pc.binary_join_element_wise(table["owner"].cast(pa.string()), table[column].cast(pa.string()), "/")


def _turns(updates: Sequence[Update], numbers: Callable[[Update], Iterable[int]]) -> pa.Table:
    tables = [pa.table({"number": pa.array(sorted(set(numbers(u))), pa.int64())}) for u in updates]
    turns = _of_all(updates, tables)
    return turns.append_column("node", _turn_nodes(turns, "number"))
