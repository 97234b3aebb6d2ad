"""Runs Cypher in the sandbox. The child imports this module, so it imports little."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from harkback_graph.cypher import CypherError, CypherResult, run_cypher
from harkback_server.concurrency.sandbox import Sandbox
from harkback_server.errors import InvalidInputError, LimitReachedError
from harkback_server.graph.settings import GraphSettings

# Loading the copy is not charged to the query.
_LOAD_SECONDS, _LOAD_SECONDS_A_ROW = 1.0, 1e-5


def query_copy(
    sandbox: Sandbox,
    settings: GraphSettings,
    tables: Mapping[str, pa.Table],
    query: str,
    parameters: dict[str, Any],
) -> CypherResult:
    seconds = settings.query_seconds + _LOAD_SECONDS + _LOAD_SECONDS_A_ROW * sum(map(len, tables.values()))
    return sandbox.run(
        _run, settings, tables, query, parameters, seconds=seconds, memory_mib=settings.query_mib
    )


def _run(
    settings: GraphSettings, tables: Mapping[str, pa.Table], query: str, parameters: dict[str, Any]
) -> CypherResult:
    try:
        buffer_mib = settings.query_mib // 2
        return run_cypher(tables, query, parameters, settings.query_rows, settings.query_seconds, buffer_mib)
    except CypherError as error:
        raise InvalidInputError(str(error), "cypher") from None
    except TimeoutError:
        raise LimitReachedError(f"stopped at the limit of {settings.query_seconds:g} s") from None
