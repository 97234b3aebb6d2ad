"""A caller's Cypher, run on a throwaway copy of one user's graph. Call `run_cypher` in a child process."""

import math
import pickle
import re
import resource
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any

import pyarrow as pa

from harkback_graph.kuzu_store import StoreError, throwaway_copy

# In the order of loading. An edge table's first two columns are the keys of its ends.
TABLES = {
    "Entity": "NODE TABLE Entity(id STRING PRIMARY KEY, name STRING, type STRING, aliases STRING[], "
    "descriptions STRING[], mention_count INT64)",
    "Turn": "NODE TABLE Turn(id INT64 PRIMARY KEY, call_id STRING, turn_id STRING, said_at TIMESTAMP, "
    "role STRING, speaker STRING)",
    "Episode": "NODE TABLE Episode(id INT64 PRIMARY KEY, call_id STRING, title STRING, "
    "started_at TIMESTAMP, ended_at TIMESTAMP)",
    "MENTIONS": "REL TABLE MENTIONS(FROM Turn TO Entity, start INT32, stop INT32, text STRING, "
    "confidence DOUBLE)",
    "RELATES": "REL TABLE RELATES(FROM Entity TO Entity, predicate STRING, call_id STRING, turn_id STRING, "
    "said_at TIMESTAMP)",
    "PART_OF": "REL TABLE PART_OF(FROM Turn TO Episode)",
}

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`"""
_TOKEN = re.compile(rf"""(?P<quoted>{_QUOTED})|(?P<word>[A-Za-z_]+)|(?P<other>//|/\*|[;'"`])""", re.DOTALL)
_OPENINGS = ("MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN")
_REACHING_OUT = {"LOAD", "CALL"}  # the only clauses of a query that can name a file
_WRITING = {"CREATE", "MERGE", "SET", "DELETE"}

_INTERNAL = ("_id", "_src", "_dst")
_DEEPEST = 30  # protobuf readers stop at 100 messages, and a level of a Struct is three
_MOST_BYTES = 3 << 20


class CypherError(Exception):
    """The query is at fault, and the message says how."""


@dataclass(frozen=True, slots=True)
class CypherResult:
    columns: list[tuple[str, str]]  # name and type
    rows: list[list[Any]]
    truncated: bool


def check_cypher(query: str) -> None:
    """Refuses all but one reading query. Comments are refused so that nothing can hide in one."""
    words = []
    for token in _TOKEN.finditer(query.strip().removesuffix(";")):
        if token["other"] == ";":
            raise CypherError("send one statement at a time")
        if token["other"]:
            raise CypherError("comments are not allowed" if "/" in token[0] else "a quote is not closed")
        if token["word"]:
            words.append(token[0].upper())
    if refused := sorted((_REACHING_OUT | _WRITING).intersection(words)):
        raise CypherError(
            f"{refused[0]} is not allowed: a query can only read the graph (such a name needs backticks)"
        )
    if not words or words[0] not in _OPENINGS:
        raise CypherError(f"a query can only read the graph, and starts with one of {', '.join(_OPENINGS)}")


def run_cypher(
    tables: Mapping[str, pa.Table],
    query: str,
    parameters: dict[str, Any],
    max_rows: int,
    seconds: float,
    buffer_mib: int,
) -> CypherResult:
    """Raises `CypherError`, `TimeoutError` or `MemoryError`."""
    check_cypher(query)
    schema = "".join(f"CREATE {table};" for table in TABLES.values())
    try:
        with throwaway_copy(schema, {name: tables[name] for name in TABLES}, buffer_mib) as copy, _no_files():
            copy.run(f"CALL timeout={int(seconds * 1000)}")
            with copy.result(query, parameters) as result:
                columns = list(zip(result.get_column_names(), result.get_column_data_types(), strict=True))
                rows = [_plain(row) for row in result.get_n(max_rows)]
                sizes = accumulate(len(pickle.dumps(row)) for row in rows)
                kept = sum(size <= _MOST_BYTES for size in sizes)
                return CypherResult(columns, rows[:kept], truncated=kept < len(rows) or result.has_next())
    except StoreError as error:
        message = str(error)
        if message.startswith("Interrupted"):
            raise TimeoutError from None
        if error.is_out_of_memory:
            raise MemoryError from None
        raise CypherError(message) from None


def _plain(value: object, depth: int = 0) -> Any:
    """As JSON can hold it, without Kuzu's own ids."""
    if depth > _DEEPEST:
        raise CypherError(f"a value is nested more than {_DEEPEST} levels deep")
    match value:
        case None | bool() | str():
            return value
        case int() | float():
            is_exact = math.isfinite(value) and (isinstance(value, float) or abs(value) <= 2**53)
            return value if is_exact else str(value)
        case list():
            return [_plain(item, depth + 1) for item in value]
        case dict():
            return {str(key): _plain(item, depth + 1) for key, item in value.items() if key not in _INTERNAL}
        case datetime():
            return value.replace(tzinfo=value.tzinfo or UTC).isoformat()
    return str(value)


@contextmanager
def _no_files() -> Iterator[None]:
    """A second wall behind `check_cypher`: the system refuses this process any new file or socket."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
