"""Memory for a LiveKit Agents session. Needs the `livekit` extra."""

import copy
import inspect
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, Self

from livekit.agents import (
    Agent,
    AgentSession,
    ConversationItemAddedEvent,
    ModelSettings,
    UserInputTranscribedEvent,
    llm,
)
from livekit.agents.llm.chat_context import Instructions

from harkback.live.call import LiveCall
from harkback.tools import TOOL_NAMES, Tool, Tools


def add_memory(session: AgentSession[Any], call: LiveCall, *, tools: Collection[str] = TOOL_NAMES) -> None:
    """Give every agent of `session` memory, and close `call` when the session ends.

    Call it before `session.start`. `tools` names the memory tools to offer; pass `()` for none.
    """
    if session.agent_state != "initializing":
        raise RuntimeError("call add_memory before session.start")
    # Not `session.tools.append`: that list is the builder's, and may be shared by every caller's session.
    session._tools = [*session.tools, _SessionMemory(session, call, call.tools(tools))]


class _SessionMemory(llm.Toolset):
    """A toolset, because LiveKit awaits its `setup` as each agent starts and its `aclose` at hang-up."""

    def __init__(self, session: AgentSession[Any], call: LiveCall, tools: Tools) -> None:
        super().__init__(id="harkback", tools=[_function_tool(tools, tool) for tool in tools])
        self._session = session
        self._call = call
        self._committed = ""  # the final transcripts of the turn in progress
        self._own_llm_nodes: dict[Agent, Any] = {}
        self._own_instructions: dict[Agent, str | Instructions] = {}
        session.on("user_input_transcribed", self._hear)
        session.on("conversation_item_added", self._store)

    async def setup(self) -> Self:
        agent = self._session.current_agent
        if agent not in self._own_llm_nodes:
            self._recall_in_llm_node(agent)
            if self._is_realtime():
                await self._add_brief_to_instructions(agent)
        return self

    async def aclose(self) -> None:
        # An agent may serve another caller next, and must not take this one's memory along.
        for agent, llm_node in self._own_llm_nodes.items():
            agent.llm_node = llm_node  # type: ignore[method-assign]
        for agent, instructions in self._own_instructions.items():
            agent._instructions = instructions
        await self._call.aclose()

    def _is_realtime(self) -> bool:
        model = self._session.current_agent.llm or self._session.llm
        return model is not None and not isinstance(model, llm.LLM)

    def _recall_in_llm_node(self, agent: Agent) -> None:
        """Changing the context any earlier would make LiveKit throw away a preemptive reply."""
        own_llm_node = self._own_llm_nodes[agent] = agent.llm_node

        async def llm_node(chat_ctx: llm.ChatContext, tools: list[llm.Tool], settings: ModelSettings) -> Any:
            reply = own_llm_node(await self._with_memory(chat_ctx), tools, settings)
            return await reply if inspect.iscoroutine(reply) else reply

        agent.llm_node = llm_node  # type: ignore[method-assign,assignment]

    async def _with_memory(self, chat_ctx: llm.ChatContext) -> llm.ChatContext:
        said = [message for message in chat_ctx.messages() if message.role == "user"]
        block = await self._call.arecall((said[-1].text_content or "") if said else "")
        items = list(chat_ctx.items)
        if block:
            # Just before the caller's last words, so the provider's cached prefix survives.
            place = items.index(said[-1]) if said else len(items)
            items.insert(place, llm.ChatMessage(role="system", content=[block]))
        return llm.ChatContext(items)

    async def _add_brief_to_instructions(self, agent: Agent) -> None:
        """A realtime model has no `llm_node`: it gets the brief now, and the rest through tools."""
        if brief := await self._call.arecall():
            own = self._own_instructions[agent] = agent.instructions
            # `update_instructions` would also write the brief into the agent's chat history.
            agent._instructions = _followed_by(own, brief)

    def _hear(self, event: UserInputTranscribedEvent) -> None:
        if not self._is_realtime():
            so_far = f"{self._committed} {event.transcript}"
            self._call.hear(so_far)
            if event.is_final:
                self._committed = so_far

    def _store(self, event: ConversationItemAddedEvent) -> None:
        message = event.item
        if not isinstance(message, llm.ChatMessage):
            return
        text, at = message.text_content or "", datetime.fromtimestamp(message.created_at, UTC)
        if message.role == "user":
            self._committed = ""
            self._call.user_said(text, at=at, id=message.id)
        elif message.role == "assistant":
            self._call.agent_said(text, at=at, id=message.id, interrupted=message.interrupted)


def _followed_by(instructions: str | Instructions, text: str) -> str | Instructions:
    if isinstance(instructions, str):
        return f"{instructions}\n{text}"
    longer = copy.copy(instructions)
    longer.dynamic = f"{instructions.dynamic or ''}\n{text}"
    return longer


def _function_tool(tools: Tools, tool: Tool) -> llm.Tool:
    async def run(raw_arguments: dict[str, object]) -> str:
        result = await tools.arun(tool.name, raw_arguments)
        if result.is_error:
            raise llm.ToolError(result.text)
        return result.text

    schema = {"name": tool.name, "description": tool.description, "parameters": tool.schema}
    return llm.function_tool(run, raw_schema=schema)
