"""The calls of RecordService."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time
from decimal import Decimal

from harkback.exchange import NO_DEADLINE, Exchange, Listing, many, single
from harkback.turns import new_id
from harkback.v1 import record_pb2 as pb

# JSON text, a Plaid response, or records. A `Decimal` keeps its digits, and a date becomes ISO text.
Records = str | Mapping[str, object] | Iterable[Mapping[str, object]]

_BATCH_CHARACTERS = 4 << 20
_BATCH_RECORDS = 20_000
_DECIMAL_MARK = new_id()  # `json` cannot write a Decimal as a number, so it goes through a marked string
_MARKED_DECIMAL = re.compile(f'"{_DECIMAL_MARK}([^"]*)"')


class RecordCalls:
    @single
    def put_records(
        self,
        user_id: str,
        collection: str,
        records: Records,
        *,
        key_field: str = "",
        notes: str | None = None,
        timeout: float | None = None,
    ) -> Exchange[pb.PutRecordsResponse]:
        """Stores all of the records or none. Each replaces the one with the same key."""
        text = records if isinstance(records, str) else _to_json(records)
        return Exchange(_put(user_id, collection, text, key_field, notes), pb.PutRecordsResponse, timeout)

    @single
    def stream_records(
        self,
        user_id: str,
        collection: str,
        records: Iterable[Mapping[str, object] | str],
        *,
        key_field: str = "",
        notes: str | None = None,
        timeout: float = NO_DEADLINE,
    ) -> Exchange[pb.StreamRecordsResponse]:
        """Stores any number of records, a batch at a time. A string is the JSON text of a whole batch."""
        requests = (
            pb.StreamRecordsRequest(batch=_put(user_id, collection, text, key_field, notes))
            for text in _batches(records)
        )
        return Exchange(requests, pb.StreamRecordsResponse, timeout, user_id)

    @single
    def delete_records(
        self,
        user_id: str,
        collection: str,
        keys: Iterable[str | int] | str = (),
        *,
        rowids: Iterable[int] = (),
        timeout: float | None = None,
    ) -> Exchange[pb.DeleteRecordsResponse]:
        """Removes records by key, or by the `rowid` that a query gave."""
        request = pb.DeleteRecordsRequest(
            user_id=user_id,
            collection=collection,
            keys=[keys] if isinstance(keys, str) else map(str, keys),
            rowids=map(int, rowids),
            request_id=new_id(),
        )
        return Exchange(request, pb.DeleteRecordsResponse, timeout)

    @many
    def list_collections(self, user_id: str, *, timeout: float | None = None) -> Listing[pb.Collection]:
        """All of the user's collections, by name."""
        request = pb.ListCollectionsRequest(user_id=user_id)
        return Listing(Exchange(request, pb.ListCollectionsResponse, timeout), lambda all_: all_.collections)

    @single
    def drop_collection(
        self, user_id: str, collection: str, *, timeout: float | None = None
    ) -> Exchange[pb.DropCollectionResponse]:
        """Removes a collection with its records and notes."""
        request = pb.DropCollectionRequest(user_id=user_id, collection=collection, request_id=new_id())
        return Exchange(request, pb.DropCollectionResponse, timeout)

    @single
    def describe_records(
        self, user_id: str, collection: str = "", *, token_budget: int = 0, timeout: float | None = None
    ) -> Exchange[pb.DescribeRecordsResponse]:
        """Its `text` tells an LLM what it needs to write a query."""
        request = pb.DescribeRecordsRequest(user_id=user_id, collection=collection, token_budget=token_budget)
        return Exchange(request, pb.DescribeRecordsResponse, timeout)

    @single
    def query_records(
        self, user_id: str, sql: str, *, token_budget: int = 0, timeout: float | None = None
    ) -> Exchange[pb.QueryRecordsResponse]:
        """Runs one SQLite SELECT. An error's message is written for the LLM that wrote the query."""
        request = pb.QueryRecordsRequest(user_id=user_id, sql=sql, token_budget=token_budget)
        return Exchange(request, pb.QueryRecordsResponse, timeout)


def _put(user_id: str, collection: str, text: str, key_field: str, notes: str | None) -> pb.PutRecordsRequest:
    return pb.PutRecordsRequest(
        user_id=user_id,
        collection=collection,
        json=text,
        key_field=key_field,
        notes=notes,
        request_id=new_id(),
    )


def _batches(records: Iterable[Mapping[str, object] | str]) -> Iterator[str]:
    waiting: list[str] = []
    size = 0
    for record in records:
        if not isinstance(record, str):
            waiting.append(_to_json(record))
            size += len(waiting[-1])
        if waiting and (
            isinstance(record, str) or size >= _BATCH_CHARACTERS or len(waiting) == _BATCH_RECORDS
        ):
            yield f"[{','.join(waiting)}]"
            waiting, size = [], 0
        if isinstance(record, str):
            yield record
    if waiting:
        yield f"[{','.join(waiting)}]"


def _to_plain(value: object) -> object:
    if isinstance(value, Decimal):
        return _DECIMAL_MARK + str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"a record cannot hold a {type(value).__name__}")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_to_plain)


def _to_json(value: object) -> str:
    return _MARKED_DECIMAL.sub(r"\1", _ENCODER.encode(value))
