import asyncio
import runpy
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

pytest.importorskip("pipecat.frames", reason="needs the pipecat extra")

from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.filters.identity_filter import IdentityFilter
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.tts import OpenAITTSService
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import BaseTransport, TransportParams
from pipecat.turns.user_turn_strategies import EagerUserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from harkback import LiveCall
from harkback.live.block import is_memory_block
from harkback.pipecat import MemoryProcessor
from harkback.tools import TOOL_NAMES
from tests.voice import BOILER_QUESTION, KEY_QUESTION, eventually, has_early_answer, stored, transcripts_sent


class Loudspeaker(BaseOutputTransport):
    """Plays at once, except that it never gets to the end of the sentence numbered `stuck_in`."""

    def __init__(self):
        super().__init__(TransportParams(audio_out_enabled=True, audio_out_end_silence_secs=0))
        self.stuck_in = None
        self.stuck = asyncio.Event()

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        if int.from_bytes(frame.audio[-2:], "little") // 1000 == self.stuck_in:
            self.stuck.set()
            await asyncio.Future()
        return True


class Phone:
    def __init__(self, call, context, **options):
        self.context = context
        self.loudspeaker = Loudspeaker()
        params = LLMUserAggregatorParams(user_turn_strategies=EagerUserTurnStrategies())
        user, assistant = aggregators = LLMContextAggregatorPair(context, user_params=params)
        memory = MemoryProcessor(aggregators, call, **options)
        llm, tts = OpenAILLMService(api_key="none"), OpenAITTSService(api_key="none")
        self.worker = PipelineWorker(Pipeline([user, memory, llm, tts, self.loudspeaker, assistant]))
        self.started = asyncio.Event()
        self.replies = asyncio.Queue()
        self.worker.add_event_handler("on_pipeline_started", lambda *_: self.started.set())
        assistant.add_event_handler(
            "on_assistant_turn_stopped",
            lambda _, turn: turn.content and self.replies.put_nowait(turn.content),
        )
        self.speaking = asyncio.Event()
        user.add_event_handler("on_user_turn_started", lambda *_: self.speaking.set())

    async def begin(self):
        self.speaking.clear()
        await self.worker.queue_frame(frames.ProposedUserStartedSpeakingFrame())
        await self.speaking.wait()

    async def transcribe(self, text, kind=frames.TranscriptionFrame):
        await self.worker.queue_frame(kind(text, "caller", ""))

    async def finish(self, text):
        await self.transcribe(text)
        await self.worker.queue_frame(frames.ProposedUserStoppedSpeakingFrame())

    async def say(self, text):
        await self.begin()
        await self.finish(text)
        return await self.replies.get()


@asynccontextmanager
async def phone_call(call, context=None, **options):
    phone = Phone(call, context or LLMContext([{"role": "developer", "content": "Be brief."}]), **options)
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(phone.worker)
    running = asyncio.create_task(runner.run())
    try:
        async with asyncio.timeout(60):
            await phone.started.wait()
            yield phone
    finally:
        await phone.worker.cancel()
        await running


def blocks(prompt):
    return [text for text in prompt if is_memory_block(text)]


async def test_one_block_follows_the_conversation_and_both_sides_are_stored(client, call, openai):
    openai.replies += ["Under the flowerpot.", "A valve."]
    async with phone_call(call) as phone:
        await phone.say(KEY_QUESTION)
        await phone.say(BOILER_QUESTION)
    instructions, first_block, question = openai.prompt(0)
    assert (instructions, question) == ("Be brief.", KEY_QUESTION)
    assert "blue flowerpot" in first_block
    assert "peanuts" in first_block
    assert blocks(openai.prompt(1)) == [openai.prompt(1)[-2]]
    assert "replaced a valve" in openai.prompt(1)[-2]
    assert "blue flowerpot" not in openai.prompt(1)[-2]
    said = [KEY_QUESTION, "Under the flowerpot.", BOILER_QUESTION, "A valve."]
    assert stored(client, call) == [(text, False) for text in said]


async def test_interim_transcriptions_have_the_answer_ready(call, openai, monkeypatch):
    sent = transcripts_sent(monkeypatch, call)
    async with phone_call(call) as phone:
        await phone.begin()
        await phone.transcribe("Tell me,")
        await phone.transcribe("where is the spare key", frames.InterimTranscriptionFrame)
        await eventually(lambda: len(sent) == 2 and has_early_answer(call))
        await phone.finish("where is the spare key?")
        await phone.replies.get()
    assert "flowerpot" in openai.prompt()[-2]
    assert sent == [("Tell me,", False), ("Tell me, where is the spare key", False)]


async def test_a_speculative_reply_has_memory_and_is_kept_when_the_turn_is_confirmed(client, call, openai):
    async with phone_call(call) as phone:
        await phone.begin()
        await phone.transcribe("where is the spare key", frames.EagerTranscriptionFrame)
        await eventually(lambda: openai.chats)
        await phone.finish(KEY_QUESTION)
        await phone.replies.get()
    assert len(openai.chats) == 1
    assert "flowerpot" in openai.prompt()[-2]
    assert stored(client, call) == [(KEY_QUESTION, False), ("Right.", False)]


async def test_a_wrong_speculation_leaves_no_trace(client, call, openai):
    openai.replies += ["Never spoken.", "A valve."]
    async with phone_call(call) as phone:
        await phone.begin()
        await phone.transcribe("where is the spare key", frames.EagerTranscriptionFrame)
        await eventually(lambda: openai.chats)
        assert len(phone.context.messages) == 1
        await phone.finish(BOILER_QUESTION)
        await phone.replies.get()
    assert "flowerpot" not in str(openai.prompt())
    assert stored(client, call) == [(BOILER_QUESTION, False), ("A valve.", False)]


async def test_of_an_interrupted_reply_only_the_spoken_part_is_stored_and_marked(client, call, openai):
    openai.replies += ["It is outside. Look under the blue flowerpot. It is by the door."]
    async with phone_call(call) as phone:
        phone.loudspeaker.stuck_in = 2
        await phone.begin()
        await phone.finish(KEY_QUESTION)
        await phone.loudspeaker.stuck.wait()
        await phone.begin()
        await phone.replies.get()
    assert stored(client, call) == [(KEY_QUESTION, False), ("It is outside.", True)]


async def test_a_hang_up_in_mid_reply_keeps_the_last_words_of_both_sides(client, call, openai):
    openai.replies += ["It is outside. Look under the blue flowerpot."]
    async with phone_call(call) as phone:
        phone.loudspeaker.stuck_in = 2
        await phone.begin()
        await phone.finish(KEY_QUESTION)
        await phone.loudspeaker.stuck.wait()
    assert stored(client, call) == [(KEY_QUESTION, False), ("It is outside.", True)]
    assert call.losses == []


async def test_with_the_service_stalled_the_agent_speaks_and_its_turns_arrive_later(
    client, ana, line, openai
):
    line.stall()
    call = LiveCall(ana, client=line.client, flush_timeout=30)
    async with phone_call(call) as phone:
        assert await phone.say(KEY_QUESTION) == "Right."
        line.restore()
    assert openai.prompt() == ["Be brief.", KEY_QUESTION]
    assert stored(client, call) == [(KEY_QUESTION, False), ("Right.", False)]


async def test_the_model_can_call_memory_tools_beside_the_builders_own(call, openai):
    async def opening_hours(params: FunctionCallParams):
        """Say when the shop is open."""
        await params.result_callback("nine to five")

    shared = ToolsSchema([opening_hours])
    openai.replies += [("search_memory", {"query": "boiler"}), ("opening_hours", {}), "Done."]
    async with phone_call(call, LLMContext(tools=shared)) as phone:
        assert await phone.say(KEY_QUESTION) == "Done."
    assert openai.tool_names() == ["opening_hours", *TOOL_NAMES]
    assert "replaced a valve" in openai.prompt(1)[-1]
    assert "nine to five" in openai.prompt(2)[-1]
    assert "flowerpot" in blocks(openai.prompt(2))[0]
    assert [schema.name for schema in shared.standard_tools] == ["opening_hours"]


async def test_a_realtime_service_gets_the_brief_and_causes_no_recall(call, openai, monkeypatch):
    sent = transcripts_sent(monkeypatch, call)
    async with phone_call(call, LLMContext([{"role": "user", "content": KEY_QUESTION}]), tools=()) as phone:
        await phone.worker.queue_frame(frames.LLMServiceMetadataFrame("realtime", is_realtime_service=True))
        await phone.worker.queue_frame(frames.LLMRunFrame())
        await eventually(lambda: openai.chats)
    assert "peanuts" in openai.prompt()[0]
    assert sent == openai.tool_names() == []


class Handset(BaseTransport):
    def __init__(self):
        super().__init__()
        self._register_event_handler("on_client_connected")
        self._register_event_handler("on_client_disconnected")
        self.microphone, self.loudspeaker = IdentityFilter(), Loudspeaker()
        self.microphone.add_event_handler("on_after_process_frame", self._connect)

    def input(self):
        return self.microphone

    def output(self):
        return self.loudspeaker

    async def _connect(self, _, frame):
        if isinstance(frame, frames.StartFrame):
            await self._call_event_handler("on_client_connected", None)
        elif isinstance(frame, frames.LLMContextAssistantTurnFrame):
            await self._call_event_handler("on_client_disconnected", None)


async def test_the_example_greets_the_caller_and_stores_the_call(running, client, user, openai, monkeypatch):
    monkeypatch.setenv("HARKBACK_SERVER", running.address)
    openai.replies.append("Hello there.")
    example = runpy.run_path(Path(__file__).parents[3] / "examples" / "pipecat_agent.py")
    await asyncio.wait_for(example["run_call"](Handset(), user), 60)
    assert [turn.text for turn in client.list_turns(user)] == ["Hello there."]
