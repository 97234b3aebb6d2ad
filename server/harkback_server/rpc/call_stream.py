"""The tasks of one call's stream. Transcripts and turns go separate ways, so neither waits for the other."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from typing import Any, Self

from harkback.v1 import call_pb2 as pb
from harkback_server.errors import BusyError, InvalidInputError, NotAllowedError, UnavailableError
from harkback_server.rpc.call_memory import CallMemory, Recalled
from harkback_server.streaming.lookahead import Lookahead
from harkback_server.turns import Role, Turn

# Past this many in a queue, gRPC's flow control holds the client back.
_BACKLOG = 32

_Write = tuple[pb.CallTurn, Turn | str]  # with the turn as it was read, or why it was refused


class CallStream:
    def __init__(
        self,
        memory: CallMemory,
        lookahead: Lookahead[Recalled],
        requests: AsyncIterator[pb.StreamCallRequest],
    ) -> None:
        self._memory = memory
        self._lookahead = lookahead
        self._requests = requests
        self._writes: asyncio.Queue[_Write] = asyncio.Queue(_BACKLOG)
        self._responses: asyncio.Queue[pb.StreamCallResponse | Exception | None] = asyncio.Queue(_BACKLOG)
        self._tasks: set[asyncio.Task[None]] = set()
        self._answering: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        await self._send_brief()
        self._spawn(self._read_requests())
        self._spawn(self._store_turns())
        return self

    async def __aexit__(self, *_error: object) -> None:
        for task in self._tasks:
            task.cancel()
        self._lookahead.drop()

    async def next_response(self) -> pb.StreamCallResponse | None:
        """None at the end. Raises whatever any of the tasks has raised."""
        response = await self._responses.get()
        if isinstance(response, Exception):
            raise response
        return response

    def abort(self, error: Exception) -> None:
        self._spawn(self._responses.put(error))

    async def _read_requests(self) -> None:
        end = None
        async for request in self._requests:
            if request.HasField("transcript"):
                if self._answering:
                    self._answering.cancel()
                self._answering = self._spawn(self._answer(request.transcript))
            elif request.HasField("turn"):
                await self._writes.put((request.turn, self._accept(request.turn)))
            elif request.HasField("end"):
                end = request.end
                break
            else:
                raise InvalidInputError("after the start, must be a transcript, a turn or the end", "event")
        await self._writes.join()
        if end is not None:
            await self._memory.end(end)
        if self._answering:
            await self._answering
        await self._responses.put(None)

    async def _answer(self, transcript: pb.Transcript) -> None:
        response = pb.StreamCallResponse()
        response.answer.number = transcript.number
        try:
            recalled = await self._lookahead.answer(transcript.text, transcript.final)
            response.answer.recalled.CopyFrom(recalled.response)
        except (InvalidInputError, BusyError, UnavailableError) as error:
            response.answer.refusal = str(error)
        await self._responses.put(response)

    def _accept(self, message: pb.CallTurn) -> Turn | str:
        try:
            return self._memory.accept(message)
        except (InvalidInputError, NotAllowedError) as error:
            return str(error)

    async def _store_turns(self) -> None:
        while True:
            message, turn = await self._writes.get()
            if isinstance(turn, Turn):
                # A recall that began before the turn came would hand the caller's words back as a memory.
                await self._lookahead.pause()
                await self._memory.store(turn, message.request_id)
            receipt = pb.TurnReceipt(turn_id=message.turn.id, refusal=turn if isinstance(turn, str) else "")
            await self._responses.put(pb.StreamCallResponse(receipt=receipt))
            # The caller has yet to speak, so this is the time to catch up with what has changed.
            if isinstance(turn, Turn) and turn.role is Role.AGENT and self._writes.empty():
                await self._refresh_brief()
            self._writes.task_done()

    async def _refresh_brief(self) -> None:
        before = self._memory.brief
        await self._memory.refresh_brief()
        if self._memory.brief != before:
            await self._send_brief()

    async def _send_brief(self) -> None:
        await self._responses.put(pb.StreamCallResponse(brief=pb.CallBrief(text=self._memory.brief)))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def reporting() -> None:
            try:
                await work
            except Exception as error:
                await self._responses.put(error)

        task = asyncio.create_task(reporting())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())  # it may have been cancelled before it began
        return task
