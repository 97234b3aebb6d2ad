"""RecordService."""

from collections import Counter
from collections.abc import AsyncIterator

from google.protobuf.struct_pb2 import ListValue

from harkback.v1 import record_pb2 as pb
from harkback_server.access.grant import Scope
from harkback_server.errors import InvalidInputError
from harkback_server.limits import required
from harkback_server.records.collection import Collection
from harkback_server.records.writing import Put
from harkback_server.rpc.caller import Caller
from harkback_server.rpc.handlers import rpc
from harkback_server.rpc.lanes import Lane
from harkback_server.rpc.wire import read_request_id
from harkback_server.service import Service

_DESCRIPTION_TOKENS = 800
_RESULT_TOKENS = 500
_MOST_TOKENS = 100_000  # keeps a reply within the 4 MiB that clients accept


class RecordServicer:
    def __init__(self, service: Service) -> None:
        self._records = service.records
        self._limits = service.limits

    @rpc(Scope.WRITE, Lane.BULK)
    def put_records(
        self, request: pb.PutRecordsRequest, caller: Caller, seen: Counter[bytes] | None = None
    ) -> pb.PutRecordsResponse:
        name = caller.user(request.user_id)
        self._limits.check("id_characters", request.key_field, "key_field")
        put = Put(
            collection=self._limits.id(request.collection, "collection"),
            json=required(request.json, "json").removeprefix("\ufeff").encode(),
            key_field=request.key_field,
            notes=request.notes if request.HasField("notes") else None,
            request_id=read_request_id(request.request_id, self._limits),
        )
        written = self._records.put(name, put, seen)
        return pb.PutRecordsResponse(
            stored=written.stored, removed=written.removed, collection=_collection(written.collection)
        )

    @rpc(Scope.WRITE, Lane.BULK)
    async def stream_records(
        self, requests: AsyncIterator[pb.StreamRecordsRequest], caller: Caller
    ) -> pb.StreamRecordsResponse:
        total = pb.StreamRecordsResponse()
        seen: Counter[bytes] = Counter()
        async for request in requests:
            response = await caller.run(Lane.BULK, self.put_records, request.batch, caller, seen)
            total.stored += response.stored
            total.removed += response.removed
            total.collection.CopyFrom(response.collection)
        return total

    @rpc(Scope.WRITE, Lane.BULK)
    def delete_records(self, request: pb.DeleteRecordsRequest, caller: Caller) -> pb.DeleteRecordsResponse:
        name, collection = caller.user(request.user_id), self._limits.id(request.collection, "collection")
        self._limits.check("request_turns", len(request.keys) + len(request.rowids), "keys")
        request_id = read_request_id(request.request_id, self._limits)
        removed = self._records.delete(name, collection, request.keys, request.rowids, request_id)
        return pb.DeleteRecordsResponse(removed=removed)

    @rpc(Scope.READ)
    def list_collections(
        self, request: pb.ListCollectionsRequest, caller: Caller
    ) -> pb.ListCollectionsResponse:
        held = self._records.collections(caller.user(request.user_id))
        return pb.ListCollectionsResponse(collections=map(_collection, held))

    @rpc(Scope.WRITE, Lane.BULK)
    def drop_collection(self, request: pb.DropCollectionRequest, caller: Caller) -> pb.DropCollectionResponse:
        name, collection = caller.user(request.user_id), self._limits.id(request.collection, "collection")
        removed = self._records.drop(name, collection, read_request_id(request.request_id, self._limits))
        return pb.DropCollectionResponse(removed=removed)

    @rpc(Scope.READ)
    def describe_records(
        self, request: pb.DescribeRecordsRequest, caller: Caller
    ) -> pb.DescribeRecordsResponse:
        name, budget = caller.user(request.user_id), _budget(request.token_budget, _DESCRIPTION_TOKENS)
        self._limits.check("id_characters", request.collection, "collection")
        return pb.DescribeRecordsResponse(text=self._records.describe(name, request.collection, budget))

    @rpc(Scope.READ)
    def query_records(self, request: pb.QueryRecordsRequest, caller: Caller) -> pb.QueryRecordsResponse:
        name, budget = caller.user(request.user_id), _budget(request.token_budget, _RESULT_TOKENS)
        self._limits.check("query_characters", required(request.sql, "sql"), "sql")
        answer = self._records.query(name, request.sql, budget)
        response = pb.QueryRecordsResponse(
            columns=[pb.RecordColumn(name=column, type=kind) for column, kind in answer.result.columns],
            truncated=answer.result.truncated,
            text=answer.text,
            text_truncated=answer.is_cut,
        )
        for row in answer.result.rows:
            values: ListValue = response.rows.add()
            values.extend(row)
        return response


def _budget(given: int, default: int) -> int:
    if given < 0:
        raise InvalidInputError("must not be negative", "token_budget")
    return min(given or default, _MOST_TOKENS)


def _collection(held: Collection) -> pb.Collection:
    return pb.Collection(
        name=held.name, record_count=held.record_count, key_field=held.key_field or "", notes=held.notes
    )
