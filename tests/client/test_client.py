import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import grpc
import pytest

from harkback import AsyncClient, Client, HarkbackError, Turn
from harkback.v1 import memory_pb2, memory_pb2_grpc
from tests.cluster import free_port


async def test_the_async_client_remembers_recalls_and_follows_pages(async_client, user):
    await async_client.remember(user, "c", ["I keep bees.", Turn("How many hives?", "assistant"), "Three."])
    assert "bees" in (await async_client.recall(user, "what do I keep")).context
    assert len([turn async for turn in async_client.list_turns(user, page_size=2)]) == 3
    with pytest.raises(HarkbackError, match="query: is required"):
        await async_client.recall(user, "")


def test_a_lone_string_is_one_turn_or_one_tag_and_a_time_keeps_its_instant(client, user):
    said_at = datetime(2024, 1, 1, 12, tzinfo=timezone(timedelta(hours=13)))
    client.remember(user, "c", Turn("I keep bees.", tags="hobby", said_at=said_at))
    [turn] = client.list_turns(user)
    assert (list(turn.tags), turn.said_at.ToJsonString()) == (["hobby"], "2023-12-31T23:00:00Z")


def test_the_same_words_sent_twice_on_purpose_are_two_turns(client, user):
    client.remember(user, "c", "yes")
    client.remember(user, "c", "yes")
    assert len(list(client.list_turns(user))) == 2


async def test_a_server_that_is_down_is_named():
    address = f"127.0.0.1:{free_port()}"
    with Client(address) as client, pytest.raises(HarkbackError, match=f"cannot reach Harkback at {address}"):
        client.status()
    async with AsyncClient(address) as client:
        with pytest.raises(HarkbackError, match="cannot reach"):
            await client.status()


def test_a_server_that_never_answers_costs_only_the_deadline():
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        Client(f"127.0.0.1:{silent.getsockname()[1]}") as client,
    ):
        with pytest.raises(HarkbackError) as caught:
            client.recall("ann", "anything", timeout=0.05)
        assert caught.value.code is grpc.StatusCode.DEADLINE_EXCEEDED


def test_a_retry_repeats_the_same_ids():
    class Flaky(memory_pb2_grpc.MemoryServiceServicer):
        def Remember(self, request, context):
            seen.append(request)
            if len(seen) < 3:
                context.abort(grpc.StatusCode.UNAVAILABLE, "restarting")
            return memory_pb2.RememberResponse()

    seen = []
    server = grpc.server(ThreadPoolExecutor(1))
    memory_pb2_grpc.add_MemoryServiceServicer_to_server(Flaky(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with Client(f"127.0.0.1:{port}") as client:
        client.remember("ann", "c", "hello")
    server.stop(None)
    assert seen == [seen[0]] * 3
    assert seen[0].request_id
    assert seen[0].turns[0].id
