import asyncio
import runpy
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

pytest.importorskip("livekit.agents", reason="needs the livekit extra")

from livekit.agents import Agent, AgentSession, inference, llm, stt, tts
from livekit.agents.llm.chat_context import Instructions
from livekit.agents.testing import fake_job_context
from livekit.agents.types import DEFAULT_API_CONNECT_OPTIONS
from livekit.agents.voice import io
from livekit.agents.voice.transcription.synchronizer import TranscriptSynchronizer

from harkback import LiveCall
from harkback.live.block import is_memory_block
from harkback.livekit import add_memory
from harkback.tools import TOOL_NAMES
from tests.voice import BOILER_QUESTION, KEY_QUESTION, eventually, has_early_answer, stored, transcripts_sent

Heard = stt.SpeechEventType
RATE = 24_000


class Recogniser(stt.STT):
    def __init__(self):
        super().__init__(capabilities=stt.STTCapabilities(streaming=True, interim_results=True))
        self.events = asyncio.Queue()

    def hear(self, kind, text=None):
        alternatives = [] if text is None else [stt.SpeechData(language="en", text=text, confidence=1)]
        self.events.put_nowait(stt.SpeechEvent(kind, alternatives=alternatives))

    def stream(self, *, conn_options, **_):
        return RecogniserStream(stt=self, conn_options=conn_options)

    async def _recognize_impl(self, *_, **__):
        raise NotImplementedError


class RecogniserStream(stt.RecognizeStream):
    async def _run(self):
        while True:
            self._event_ch.send_nowait(await self._stt.events.get())


class Voice(tts.TTS):
    def __init__(self):
        super().__init__(capabilities=tts.TTSCapabilities(streaming=False), sample_rate=RATE, num_channels=1)

    def synthesize(self, text, *, conn_options=DEFAULT_API_CONNECT_OPTIONS):
        return VoiceStream(tts=self, input_text=text, conn_options=conn_options)


class VoiceStream(tts.ChunkedStream):
    async def _run(self, output):
        output.initialize(request_id="speech", sample_rate=RATE, num_channels=1, mime_type="audio/pcm")
        output.push(b"\0\0" * (RATE // 4) * len(self.input_text.split()))


class Loudspeaker(io.AudioOutput):
    """Plays until it is interrupted."""

    def __init__(self):
        super().__init__(label="loudspeaker", capabilities=io.AudioOutputCapabilities(pause=False))
        self.playing = False

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if not self.playing:
            self.playing = True
            self.on_playback_started(created_at=time.time())

    def flush(self):
        super().flush()

    def clear_buffer(self):
        if self.playing:
            self.playing = False
            self.on_playback_finished(playback_position=0.5, interrupted=True)


class Captions(io.TextOutput):
    def __init__(self):
        super().__init__(label="captions", next_in_chain=None)
        self.shown = ""

    async def capture_text(self, text):
        self.shown += text

    def flush(self):
        pass


class RealtimeModel(llm.RealtimeModel):
    def __init__(self):
        super().__init__(capabilities=llm.RealtimeCapabilities(*[True] * 6))

    def session(self, **_):
        self.connection = RealtimeSession(self)
        return self.connection

    async def aclose(self):
        pass


class RealtimeSession(llm.RealtimeSession):
    chat_ctx, tools = llm.ChatContext(), llm.ToolContext([])
    update_options = push_audio = push_video = generate_reply = lambda *_, **__: None
    commit_audio = clear_audio = interrupt = truncate = lambda *_, **__: None

    async def update_instructions(self, instructions):
        self.instructions = instructions

    async def update_tools(self, tools):
        self.tools = llm.ToolContext(tools)

    async def update_chat_ctx(self, chat_ctx):
        self.chat_ctx = chat_ctx

    async def aclose(self):
        pass


def new_session(**options):
    turn_handling = {"turn_detection": "stt", "endpointing": {"min_delay": 0.01}}
    defaults = {"llm": inference.LLM("openai/gpt-4.1-mini"), "stt": Recogniser(), "aec_warmup_duration": None}
    return AgentSession(vad=None, turn_handling=turn_handling, **defaults | options)


@asynccontextmanager
async def phone_call(call, agent=None, session=None, **options):
    session = session or new_session()
    add_memory(session, call, **options)
    try:
        async with asyncio.timeout(60):
            await session.start(agent or Agent(instructions="Be brief."))
            yield session
    finally:
        await session.aclose()


def replies(session):
    return [message.text_content for message in session.history.messages() if message.role == "assistant"]


async def finish(session, text):
    count = len(replies(session))
    session.stt.hear(Heard.FINAL_TRANSCRIPT, text)
    session.stt.hear(Heard.END_OF_SPEECH)
    await eventually(lambda: len(replies(session)) > count and session.current_speech is None)


async def say(session, text):
    session.stt.hear(Heard.START_OF_SPEECH)
    await finish(session, text)


async def test_each_reply_sees_its_own_memories_and_both_sides_are_stored(client, call, openai):
    openai.replies += ["Under the flowerpot.", "A valve."]
    async with phone_call(call) as session:
        await say(session, KEY_QUESTION)
        await say(session, BOILER_QUESTION)
        assert "peanuts" not in str(session.current_agent.chat_ctx.items)
    assert "blue flowerpot" in openai.prompt(0)[-2]
    assert "replaced a valve" in openai.prompt(1)[-2]
    assert "blue flowerpot" not in str(openai.prompt(1))
    said = [KEY_QUESTION, "Under the flowerpot.", BOILER_QUESTION, "A valve."]
    assert stored(client, call) == [(text, False) for text in said]


async def test_the_preemptive_reply_has_memory_and_is_the_one_spoken(client, call, openai):
    openai.replies += ["The early reply.", "A second attempt."]
    async with phone_call(call) as session:
        session.stt.hear(Heard.START_OF_SPEECH)
        session.stt.hear(Heard.PREFLIGHT_TRANSCRIPT, KEY_QUESTION)
        await eventually(lambda: openai.chats)
        await finish(session, KEY_QUESTION)
    assert len(openai.chats) == 1
    assert "flowerpot" in openai.prompt()[-2]
    assert stored(client, call) == [(KEY_QUESTION, False), ("The early reply.", False)]


async def test_a_discarded_preemptive_reply_is_not_stored(client, call, openai):
    openai.replies += ["Never spoken.", "A valve."]
    async with phone_call(call) as session:
        session.stt.hear(Heard.START_OF_SPEECH)
        session.stt.hear(Heard.PREFLIGHT_TRANSCRIPT, KEY_QUESTION)
        await eventually(lambda: openai.chats)
        await finish(session, BOILER_QUESTION)
    assert stored(client, call) == [(BOILER_QUESTION, False), ("A valve.", False)]


async def test_interim_transcripts_have_the_answer_ready_turn_after_turn(call, openai, monkeypatch):
    sent = transcripts_sent(monkeypatch, call)
    async with phone_call(call) as session:
        for question in (KEY_QUESTION, BOILER_QUESTION):
            session.stt.hear(Heard.START_OF_SPEECH)
            session.stt.hear(Heard.INTERIM_TRANSCRIPT, question.lower())
            await eventually(lambda: has_early_answer(call))
            await finish(session, question)
    assert sent == [(KEY_QUESTION.lower(), False), (BOILER_QUESTION.lower(), False)]
    assert "replaced a valve" in openai.prompt()[-2]


async def test_of_an_interrupted_reply_only_the_spoken_part_is_stored_and_marked(client, call, openai):
    reply = "It is outside " + "and a little further along " * 20 + "under the flowerpot."
    openai.replies.append(reply)
    session, captions = new_session(tts=Voice()), Captions()
    in_step = TranscriptSynchronizer(next_in_chain_audio=Loudspeaker(), next_in_chain_text=captions)
    session.output.audio, session.output.transcription = in_step.audio_output, in_step.text_output
    async with phone_call(call, session=session):
        session.generate_reply(user_input=KEY_QUESTION)
        await eventually(lambda: "little" in captions.shown)
        session.stt.hear(Heard.START_OF_SPEECH)
        session.stt.hear(Heard.INTERIM_TRANSCRIPT, "wait a moment")
        await eventually(lambda: replies(session))
    await in_step.aclose()
    spoken, interrupted = stored(client, call)[1]
    assert interrupted
    assert spoken.startswith("It is outside")
    assert "flowerpot" not in spoken


async def test_with_the_service_stalled_the_agent_speaks_and_its_turns_arrive_later(
    client, ana, line, openai
):
    line.stall()
    call = LiveCall(ana, client=line.client, flush_timeout=30)
    async with phone_call(call) as session:
        await say(session, KEY_QUESTION)
        line.restore()
    assert openai.prompt() == ["Be brief.", KEY_QUESTION]
    assert stored(client, call) == [(KEY_QUESTION, False), ("Right.", False)]


async def test_the_model_can_call_memory_tools_and_hears_of_its_mistakes(call, openai):
    shared = []
    openai.replies += [("search_memory", {"user_id": "sam"}), ("search_memory", {"query": "boiler"}), "Done."]
    async with phone_call(call, session=new_session(tools=shared)) as session:
        await say(session, KEY_QUESTION)
    assert sorted(openai.tool_names()) == sorted(TOOL_NAMES)
    assert "no parameter 'user_id'" in openai.prompt(1)[-1]
    assert "replaced a valve" in openai.prompt(2)[-1]
    assert sum(map(is_memory_block, openai.prompt(2))) == 1
    assert shared == []


async def test_memory_follows_a_handoff_to_an_agent_with_its_own_llm_node(call, openai):
    entered = asyncio.Event()

    class Shouting(Agent):
        async def on_enter(self):
            entered.set()

        async def llm_node(self, chat_ctx, tools, model_settings):
            async for chunk in Agent.default.llm_node(self, chat_ctx, tools, model_settings):
                yield (chunk.delta.content or "").upper() if chunk.delta else ""

    async with phone_call(call, tools=()) as session:
        session.update_agent(Shouting(instructions="Shout."))
        await entered.wait()
        await session.generate_reply(user_input=KEY_QUESTION)
    assert "flowerpot" in openai.prompt()[-2]
    assert replies(session) == ["RIGHT."]
    assert openai.tool_names() == []


async def test_an_agent_used_again_takes_nothing_to_the_next_caller(client, call, openai):
    agent = Agent(instructions="Be brief.")
    async with phone_call(call, agent):
        await call.arecall()
    async with phone_call(LiveCall(f"{call.user_id}-2", client=client, deadline=30), agent) as session:
        await say(session, KEY_QUESTION)
    assert openai.prompt() == ["Be brief.", KEY_QUESTION]


async def test_adding_memory_too_late_is_an_error(call, openai):
    async with phone_call(call) as session:
        with pytest.raises(RuntimeError, match="before session"):
            add_memory(session, call)


@pytest.mark.parametrize("instructions", ["Be brief.", Instructions("Be brief.", audio="Speak slowly.")])
async def test_a_realtime_model_gets_the_brief_and_the_tools_and_its_turns_are_stored(
    client, call, openai, instructions
):
    model, agent = RealtimeModel(), Agent(instructions=instructions)
    async with phone_call(
        call, agent, AgentSession(llm=model, vad=None, turn_handling={"turn_detection": None})
    ):
        heard = llm.InputTranscriptionCompleted(item_id="first", transcript=KEY_QUESTION, is_final=True)
        model.connection.emit("input_audio_transcription_completed", heard)
    assert model.connection.instructions.startswith("Be brief.")
    assert "peanuts" in model.connection.instructions
    assert sorted(model.connection.tools.function_tools) == sorted(TOOL_NAMES)
    assert agent.instructions is instructions
    assert stored(client, call) == [(KEY_QUESTION, False)]


async def test_the_example_greets_the_caller_and_stores_the_call(running, client, openai, monkeypatch):
    monkeypatch.setenv("HARKBACK_SERVER", running.address)
    openai.replies.append("Hello there.")
    answer = runpy.run_path(Path(__file__).parents[3] / "examples" / "livekit_agent.py")["answer"]
    session = new_session()
    start = session.start
    monkeypatch.setattr(session, "start", lambda agent, room: start(agent))  # there is no room to join
    monkeypatch.setitem(answer.__globals__, "AgentSession", {None: lambda **_paid_models: session})
    with fake_job_context() as job:
        await answer(job)
        await session.aclose()
    assert [turn.text for turn in client.list_turns("demo")] == ["Hello there."]
