"""Memory for a Pipecat pipeline. Needs the `pipecat` extra."""

from collections.abc import Collection
from datetime import datetime

from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.frames.frames import (
    EagerTranscriptionFrame,
    Frame,
    InterimTranscriptionFrame,
    LLMContextFrame,
    LLMServiceMetadataFrame,
    TranscriptionFrame,
)
from pipecat.processors.aggregators.llm_context import (
    LLMContext,
    LLMContextMessage,
    LLMSpecificMessage,
    standard_message_text,
)
from pipecat.processors.aggregators.llm_response_universal import (
    AssistantTurnStoppedMessage,
    LLMContextAggregatorPair,
    LLMUserAggregator,
    UserTurnMessageAddedMessage,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.llm_service import FunctionCallParams

from harkback.live.block import is_memory_block
from harkback.live.call import LiveCall
from harkback.tools import TOOL_NAMES, Tools


class MemoryProcessor(FrameProcessor):
    """Goes between the user aggregator and the LLM, and closes `call` when the pipeline ends.

    `tools` names the memory tools to add to the aggregators' context; pass `()` for none.
    """

    def __init__(
        self, aggregators: LLMContextAggregatorPair, call: LiveCall, *, tools: Collection[str] = TOOL_NAMES
    ) -> None:
        super().__init__()
        self._call = call
        self._realtime = False
        user, assistant = aggregators.user(), aggregators.assistant()
        # The user aggregator swallows transcriptions, so they never arrive here as frames.
        user.add_event_handler("on_before_process_frame", self._hear)
        user.add_event_handler("on_user_turn_message_added", self._store_user_turn)
        assistant.add_event_handler("on_assistant_turn_stopped", self._store_agent_turn)
        if tools:
            _add_tools(user.context, function_schemas(call.tools(tools)))

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, LLMServiceMetadataFrame):
            self._realtime = frame.is_realtime_service
        elif isinstance(frame, LLMContextFrame) and direction is FrameDirection.DOWNSTREAM:
            # A speculative frame has a context of its own, so its block is discarded along with it.
            await self._replace_block(frame.context)
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        await super().cleanup()  # type: ignore[no-untyped-call]
        await self._call.aclose()

    async def _replace_block(self, context: LLMContext) -> None:
        said = [message for message in context.messages if _role(message) == "user"]
        # A realtime model reads only its first context, so all it can use is the brief.
        words = standard_message_text(said[-1]) if said and not self._realtime else ""
        block = await self._call.arecall(words)
        context.set_messages(_with_block(context.messages, block))

    def _hear(self, user: LLMUserAggregator, frame: Frame) -> None:
        transcriptions = (InterimTranscriptionFrame, EagerTranscriptionFrame, TranscriptionFrame)
        if isinstance(frame, transcriptions) and not self._realtime:
            self._call.hear(f"{user.aggregation_string()} {frame.text}")

    def _store_user_turn(self, _: FrameProcessor, turn: UserTurnMessageAddedMessage) -> None:
        self._call.user_said(turn.content, at=_time(turn.timestamp))

    def _store_agent_turn(self, _: FrameProcessor, turn: AssistantTurnStoppedMessage) -> None:
        self._call.agent_said(turn.content, at=_time(turn.timestamp), interrupted=turn.interrupted)


def function_schemas(tools: Tools) -> list[FunctionSchema]:
    """The tools with their handlers, for an `LLMContext` whose tools you set yourself."""

    async def handle(params: FunctionCallParams) -> None:
        result = await tools.arun(params.function_name, params.arguments)
        await params.result_callback(result.text)

    return [
        FunctionSchema(
            tool.name, tool.description, tool.schema["properties"], tool.schema["required"], handle
        )
        for tool in tools
    ]


def _add_tools(context: LLMContext, added: list[FunctionSchema]) -> None:
    # A new schema, because the builder's may be shared by every caller's pipeline.
    own = context.tools if isinstance(context.tools, ToolsSchema) else ToolsSchema([])
    direct = {wrapper.name: wrapper.function for wrapper in own.direct_functions}
    kept = [direct.get(schema.name, schema) for schema in own.standard_tools]
    context.set_tools(ToolsSchema([*kept, *added], own.custom_tools))


def _with_block(messages: list[LLMContextMessage], block: str) -> list[LLMContextMessage]:
    """The block goes just before the caller's last words, so the provider's cached prefix survives."""
    kept = [m for m in messages if _role(m) != "developer" or not is_memory_block(standard_message_text(m))]
    if block:
        place = max((i for i, message in enumerate(kept) if _role(message) == "user"), default=len(kept))
        kept.insert(place, {"role": "developer", "content": block})
    return kept


def _role(message: LLMContextMessage) -> str:
    return "" if isinstance(message, LLMSpecificMessage) else message.get("role", "")


def _time(timestamp: str) -> datetime | None:
    return datetime.fromisoformat(timestamp) if timestamp else None
