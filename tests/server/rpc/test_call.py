import asyncio
import gc

import grpc
import pytest

from harkback import AsyncClient, Client, LiveCall
from harkback.v1 import call_pb2 as pb
from harkback.v1.call_pb2_grpc import CallServiceStub
from harkback.v1.core_pb2 import ROLE_AGENT, ROLE_NOTE, Turn
from harkback_server.rpc.call_memory import CallMemory
from tests.voice import BOILER_QUESTION, KEY_QUESTION, eventually, give_a_past, stored, until


class Stream:
    """The protocol as a client in any language sees it."""

    def __init__(self, client):
        self.grpc = CallServiceStub(client.channel).StreamCall(metadata=client.metadata())
        self.brief = None

    async def send(self, **event):
        await self.grpc.write(pb.StreamCallRequest(**event))

    async def next(self, kind):
        while True:
            response = await self.grpc.read()
            if response.HasField("brief"):
                self.brief = response.brief.text
            if response.HasField(kind):
                return getattr(response, kind)

    async def ask(self, text, final=True):
        await self.send(transcript=pb.Transcript(text=text, final=final))
        return await self.next("answer")

    async def store(self, **turn):
        await self.send(turn=pb.CallTurn(turn=Turn(**turn)))
        return await self.next("receipt")


async def start(client, user, **options):
    stream = Stream(client)
    await stream.send(start=pb.CallStart(**{"user_id": user, "call_id": "live"} | options))
    await stream.next("brief")
    return stream


def calls_drawn_on(answer):
    return {
        s.call_id for memory in answer.recalled.memories for s in (*memory.sources, *memory.context_sources)
    }


def live_call_objects():
    gc.collect()
    return sum(type(each) is CallMemory for each in gc.get_objects())


@pytest.fixture
def ana(client, user):
    return give_a_past(client, user)


async def test_without_a_brief_an_answer_is_what_recall_returns(async_client, ana):
    stream = await start(async_client, ana, brief_token_budget=0)
    assert stream.brief == ""
    plain = await async_client.recall(ana, KEY_QUESTION)
    assert "flowerpot" in plain.context
    assert (await stream.ask(KEY_QUESTION)).recalled.context == plain.context


async def test_the_last_of_a_burst_of_transcripts_is_answered(async_client, ana):
    stream = await start(async_client, ana)
    for number in range(1, 100):
        await stream.send(transcript=pb.Transcript(number=number, text=f"where is spare key {number}"))
    await stream.send(transcript=pb.Transcript(number=100, text=BOILER_QUESTION, final=True))
    await stream.grpc.done_writing()
    while (answer := await stream.next("answer")).number != 100:
        pass
    assert "replaced a valve" in answer.recalled.context
    assert await stream.grpc.code() is grpc.StatusCode.OK


async def test_what_is_forgotten_after_an_early_answer_is_not_in_the_final_one(async_client, ana):
    stream = await start(async_client, ana)
    assert "flowerpot" in (await stream.ask(KEY_QUESTION, final=False)).recalled.context
    await async_client.forget(ana, call_id="march", whole_call=True)
    assert "flowerpot" not in (await stream.ask(KEY_QUESTION)).recalled.context


async def test_the_facts_of_the_brief_are_not_sent_again(async_client, user):
    await async_client.add_fact(user, "The caller is allergic to peanuts.", pinned=True)
    await async_client.flush(user)
    question = "Am I allergic to peanuts?"
    assert "peanuts" in (await async_client.recall(user, question)).context
    stream = await start(async_client, user)
    assert "peanuts" in stream.brief
    assert "peanuts" not in (await stream.ask(question)).recalled.context


async def test_the_brief_comes_again_when_it_has_changed(async_client, ana):
    stream = await start(async_client, ana)
    assert "peanuts" in stream.brief
    await async_client.forget(ana, call_id="march", whole_call=True)
    await stream.store(id="1", text="That is forgotten.", role=ROLE_AGENT)
    assert "peanuts" not in (await stream.next("brief")).text


async def test_turns_in_the_prompt_are_not_recalled_until_they_have_scrolled_out_of_it(async_client, user):
    stream = await start(async_client, user, turns_in_prompt=2)
    await stream.store(id="1", text="The spare key is in the shed.")
    await stream.store(id="2", text="Good to know.", role=ROLE_AGENT)
    assert calls_drawn_on(await stream.ask(KEY_QUESTION)) == set()
    stream.grpc.cancel()

    stream = await start(async_client, user, turns_in_prompt=2)
    assert calls_drawn_on(await stream.ask(KEY_QUESTION)) == set()
    await stream.store(id="3", text="Anyway, lovely weather.")
    await async_client.flush(user)
    assert "shed" in (await stream.ask(KEY_QUESTION)).recalled.context


async def test_a_follow_up_is_understood_from_the_turns_before_it(async_client, ana):
    stream = await start(async_client, ana)
    await stream.store(id="1", text="I have been thinking about the boiler engineer.")
    assert "replaced a valve" in (await stream.ask("What did he do?")).recalled.context


async def test_bad_transcripts_and_turns_are_refused_and_the_stream_goes_on(async_client, user):
    stream = await start(async_client, user)
    assert "query_characters" in (await stream.ask("x" * 8001)).refusal
    assert "required" in (await stream.ask(" ")).refusal
    assert "turn.id" in (await stream.store(text="No id.")).refusal
    assert "turn.role" in (await stream.store(id="1", text="A note.", role=ROLE_NOTE)).refusal
    assert await stream.store(id="1", text="Fine.") == pb.TurnReceipt(turn_id="1")
    assert [turn.text async for turn in async_client.list_turns(user)] == ["Fine."]


@pytest.mark.parametrize(
    ("events", "field"),
    [
        ([{"transcript": {"text": "hello"}}], "start"),
        ([{"start": {"call_id": "live"}}], "user_id"),
        ([{"start": {"user_id": "ana"}}], "call_id"),
        ([{"start": {"user_id": "ana", "call_id": "live", "turns_in_prompt": -1}}], "turns_in_prompt"),
        ([{"start": {"user_id": "ana", "call_id": "live", "options": {"hops": 99}}}], "hops"),
        ([{"start": {"user_id": "ana", "call_id": "live"}}] * 2, "event"),
    ],
)
def test_a_stream_that_breaks_the_protocol_is_told_which_field_is_wrong(client, events, field):
    with pytest.raises(grpc.RpcError) as failure:
        list(CallServiceStub(client.channel).StreamCall(pb.StreamCallRequest(**event) for event in events))
    assert failure.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert failure.value.details().startswith(field)


async def test_the_options_cannot_name_another_user(async_client, ana):
    stream = await start(async_client, f"not-{ana}", options={"user_id": ana})
    assert calls_drawn_on(await stream.ask(KEY_QUESTION)) == set()


async def test_two_hundred_open_calls_leave_room_for_others_and_nothing_behind(async_client, ana):
    streams = await asyncio.gather(*(start(async_client, ana, call_id=f"live-{n}") for n in range(200)))
    for stream in streams:
        await stream.send(transcript=pb.Transcript(text="what about the boiler"))
    assert "flowerpot" in (await async_client.recall(ana, KEY_QUESTION)).context
    await async_client.remember(ana, "other", "Still here.")
    assert live_call_objects() >= 200
    for stream in streams:
        stream.grpc.cancel()
    await eventually(lambda: live_call_objects() < 10)  # other tests' streams may linger


def test_limits_keys_and_a_restart_on_a_real_server(server, cli):
    key = cli("keys", "create", "--scope", "read", "--user", "ana", "--data", server.data).stdout.strip()
    writer = cli("keys", "create", "--scope", "write", "--data", server.data).stdout.strip()
    server.start("streaming.open_calls=2", "streaming.idle_seconds=2")
    with Client(server.address, key=key) as reader, Client(server.address, key=writer) as client:
        for user, reason in (("ana", "write scope"), ("sam", "another user")):
            with LiveCall(user, client=reader, flush_timeout=30) as call:
                call.user_said("Hello.")
            assert reason in call.losses[0].reason

        async def open_too_many():
            async with AsyncClient(server.address, key=writer) as raw:
                streams = await asyncio.gather(*(start(raw, "ana") for _ in range(2)))
                third = asyncio.create_task(start(raw, "ana"))  # retried until there is room
                for stream in streams:
                    assert "idle_seconds" in await stream.grpc.details()
                (await third).grpc.cancel()

        asyncio.run(open_too_many())

        with LiveCall("ana", client=client, flush_timeout=30) as call:
            call.user_said("Before.")
            until(lambda: stored(client, call))
            assert server.stop() == 0
            call.user_said("During.")
            server.start()
        assert stored(client, call) == [("Before.", False), ("During.", False)]
