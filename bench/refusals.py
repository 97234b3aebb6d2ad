"""Times the refusal of input past each limit, with the server's memory capped. Linux only.

python -m bench.refusals
"""

import re
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import grpc
from google.protobuf.message import Message

from bench.measuring import MB, children, figure, megabytes, print_table
from harkback.v1 import graph_pb2, memory_pb2, record_pb2
from tests.servers import Server

_SPARE_MIB = 512
_FULL = 31 << 20  # bytes: nearly as much as one request may hold
_ROUNDS = 5
_REFUSALS = (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.RESOURCE_EXHAUSTED)

Case = tuple[str, Message, Message | bytes]  # the limit, a request just past it, and one far past it


def cases() -> Iterator[Case]:
    def remember(**fields: object) -> Message:
        return memory_pb2.RememberRequest(
            **{"user_id": "u", "call_id": "c", "turns": [{"text": "a"}]} | fields
        )

    def recall(**fields: object) -> Message:
        return memory_pb2.RecallRequest(**{"user_id": "u", "query": "a"} | fields)

    def records(text: str) -> Message:
        return record_pb2.PutRecordsRequest(user_id="u", collection="c", json=text)

    def repeated(request: Message, piece: Message) -> bytes:
        """Messages that lie end to end merge, so their lists add up."""
        data = piece.SerializeToString()
        return request.SerializeToString() + data * (_FULL // len(data))

    for title, make, limit in (
        ("an id", lambda text: remember(user_id=text), 256),
        ("a turn", lambda text: remember(turns=[{"text": text}]), 200_000),
        ("a turn's metadata", lambda text: remember(turns=[{"text": "a", "metadata": {"k": text}}]), 200_000),
        ("a query", lambda text: recall(query=text), 8_000),
        ("SQL", lambda text: record_pb2.QueryRecordsRequest(user_id="u", sql=text), 8_000),
        ("Cypher", lambda text: graph_pb2.QueryGraphRequest(user_id="u", cypher=text), 8_000),
    ):
        yield title, make("a" * (limit + 1)), make("a" * _FULL)
    yield "a request's size", *(remember(turns=[{"text": "a" * (mib << 20)}]) for mib in (32, 128))
    many = repeated(remember(), memory_pb2.RememberRequest(turns=[{}]))
    yield "turns", remember(turns=[{"text": "a"}] * 10_001), many
    yield "tags", *(remember(turns=[{"text": "a", "tags": ["a"] * n}]) for n in (10_001, _FULL // 3))
    yield "topics", recall(topics=["a"] * 17), repeated(recall(), memory_pb2.RecallRequest(topics=[""]))
    yield "`hops`", recall(hops=7), recall(hops=2**31 - 1)
    yield "`limit`", recall(limit=1_001), recall(limit=2**31 - 1)
    yield "JSON nesting", *(records('[{"a":' + "[" * n + "]" * n + "}]") for n in (64, _FULL // 2))
    yield "records", *(records("[" + "{}," * n + "{}]") for n in (250_000, _FULL // 3))


def refusal_milliseconds(channel: grpc.Channel, kind: Message, request: Message | bytes) -> float:
    """From sending the first byte, so it includes the time that they take to arrive."""
    [method] = [
        method
        for service in kind.DESCRIPTOR.file.services_by_name.values()
        for method in service.methods
        if method.input_type is kind.DESCRIPTOR
    ]
    send = channel.unary_unary(f"/{method.containing_service.full_name}/{method.name}")
    data = request if isinstance(request, bytes) else request.SerializeToString()
    times = []
    for _ in range(_ROUNDS):
        started = time.perf_counter()
        try:
            send(data, timeout=60)
        except grpc.RpcError as error:
            times.append(1000 * (time.perf_counter() - started))
            if error.code() not in _REFUSALS or not re.search("limit|larger than max", error.details()):
                raise
        else:
            sys.exit(f"{method.name} accepted input past a limit")
    return statistics.median(times)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder, "data")).start() as server,
        server.client() as client,
        grpc.insecure_channel(server.address) as channel,
    ):
        pid = server.process.pid
        client.put_records("other", "c", [{"a": 1}])  # starts the process that reads records
        client.recall("other", "hello")
        for each in (pid, *children(pid)):
            cap = int(megabytes([each], "VmData") * MB) + (_SPARE_MIB << 20)
            resource.prlimit(each, resource.RLIMIT_DATA, (cap, cap))
        before = megabytes([pid], "VmHWM")
        rows = (
            (title, *(figure(refusal_milliseconds(channel, just, request)) for request in (just, far)))
            for title, just, far in cases()
        )
        print_table(["Past the limit on", "just past, ms", "far past, ms"], rows)
        assert [user.id for user in client.list_users()] == ["other"], "a refused request stored something"
        print(f"The server's peak memory rose by {megabytes([pid], 'VmHWM') - before:.0f} MB.")


if __name__ == "__main__":
    main()
