"""One call's stream, kept open by a thread of its own. Only `close` ever waits for the service."""

import logging
import random
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

import grpc

from harkback.client import Client
from harkback.errors import from_rpc_error
from harkback.live.outbox import Loss, Outbox
from harkback.turns import new_id
from harkback.v1 import call_pb2 as pb
from harkback.v1.call_pb2_grpc import CallServiceStub
from harkback.v1.core_pb2 import Turn

log = logging.getLogger("harkback")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0  # seconds between attempts
_HOPELESS = {
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.UNIMPLEMENTED,
}

Answer = Future[str | None]  # the text for a prompt; None if the service did not answer


class CallStream:
    def __init__(
        self, client: Client, start: pb.CallStart, outbox: Outbox, on_loss: Callable[[Loss], object]
    ) -> None:
        self.brief = ""
        self.opened: Answer = Future()  # done once the brief has come, or the first attempt has failed
        self._server = client.server
        self._open = CallServiceStub(client.channel).StreamCall  # type: ignore[no-untyped-call]
        self._metadata = client.metadata(start.user_id)
        self._start = start
        self._end = pb.CallEnd(request_id=new_id())
        self._on_loss = on_loss

        self._changed = threading.Condition()  # guards all that follows
        self._outbox = outbox
        self._transcript: pb.Transcript | None = None  # the latest, if it has not been sent
        self._number = 0
        self._answer: Answer = Future()
        self._attempt = 0
        self._responses: Any = None
        self._trouble = ""  # why the service is out of reach
        self._ending = False
        self._stopped = False
        self._thread = threading.Thread(target=self._keep_open, name="harkback-call", daemon=True)
        self._thread.start()

    def ask(self, text: str, final: bool) -> Answer:
        """Supersedes the last question. While the service is out of reach, the answer is None at once."""
        with self._changed:
            _settle(self._answer, None)
            self._answer = Future()
            self._number += 1
            if self._trouble or self._ending:
                _settle(self._answer, None)
            else:
                self._transcript = pb.Transcript(number=self._number, text=text, final=final)
                self._changed.notify_all()
            return self._answer

    def store(self, turn: Turn) -> None:
        with self._changed:
            if self._stopped or self._ending:
                reason = self._trouble or "the call had been closed"
            elif self._outbox.add(turn):
                self._changed.notify_all()
                return
            else:
                reason = "the queue of unsent turns is full (max_queued_bytes)"
        self._report((turn,), reason)

    def close(self, timeout: float) -> None:
        """Sends what is queued and ends the call. What is still queued after `timeout` is reported lost."""
        with self._changed:
            self._ending = True
            self._changed.notify_all()
        self._thread.join(timeout)
        self._stop(self._trouble or f"{self._server} did not answer within {timeout:g} s of the hang-up")

    def _keep_open(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            try:
                for response in self._connect():
                    self._receive(response)
                    if not response.HasField("brief"):
                        pause = _FIRST_PAUSE
                return self._stop("the call had been closed")
            except grpc.RpcError as error:
                reason = str(from_rpc_error(error, self._server))
                self._break_off(reason, error.code())
                if error.code() in _HOPELESS:
                    return self._stop(reason)
            except ValueError:  # what gRPC raises for a closed channel
                return self._stop("the client had been closed")
            with self._changed:
                # Jitter, so that a restarted service does not get every call back at the same instant.
                if self._changed.wait_for(lambda: self._stopped, pause * random.uniform(0.5, 1)):
                    return None
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _connect(self) -> Iterator[pb.StreamCallResponse]:
        with self._changed:
            if self._stopped:
                return
            self._responses = self._open(self._requests(self._attempt), metadata=self._metadata)
        yield from self._responses

    def _requests(self, attempt: int) -> Iterator[pb.StreamCallRequest]:
        """Runs on gRPC's sending thread, until this attempt's stream has broken."""
        request: pb.StreamCallRequest | None = pb.StreamCallRequest(start=self._start)
        while request:
            yield request
            if request.HasField("end"):
                return
            with self._changed:
                request = None
                while attempt == self._attempt and not (request := self._next_request()):
                    self._changed.wait()

    def _next_request(self) -> pb.StreamCallRequest | None:
        if transcript := self._transcript:
            self._transcript = None
            return pb.StreamCallRequest(transcript=transcript)
        if turn := self._outbox.next_to_send():
            return pb.StreamCallRequest(turn=turn)
        return pb.StreamCallRequest(end=self._end) if self._ending and not self._outbox else None

    def _receive(self, response: pb.StreamCallResponse) -> None:
        refused = None
        with self._changed:
            if self._stopped:
                return
            if response.HasField("brief"):
                self.brief, self._trouble = response.brief.text, ""
                _settle(self.opened, self.brief)
            elif response.HasField("receipt"):
                turn = self._outbox.acknowledge()
                refused = turn if response.receipt.refusal else None
                self._changed.notify_all()
            elif response.answer.refusal and response.answer.number == self._number:
                log.warning("Harkback refused a recall: %s", response.answer.refusal)
                _settle(self._answer, None)
            elif response.answer.number == self._number:
                _settle(self._answer, response.answer.recalled.context)
        if refused:
            self._report((refused,), response.receipt.refusal)

    def _break_off(self, reason: str, code: grpc.StatusCode) -> None:
        with self._changed:
            if self._stopped:
                return
            if not self._trouble or code in _HOPELESS:
                log.warning("The call goes on without memory: %s", reason)
            self._abandon_attempt(reason)

    def _stop(self, reason: str) -> None:
        with self._changed:
            if not self._stopped:
                self._stopped = True
                self._abandon_attempt(reason)
            # Under the lock, so that `close` cannot return before the report is made.
            if lost := self._outbox.drain():
                self._report(lost, reason)

    def _abandon_attempt(self, reason: str) -> None:
        self._attempt += 1
        self._trouble, self._transcript = reason, None
        self._outbox.rewind()
        _settle(self.opened, None)
        _settle(self._answer, None)
        if self._responses is not None:
            self._responses.cancel()
        self._changed.notify_all()

    def _report(self, turns: tuple[Turn, ...], reason: str) -> None:
        log.error("Harkback did not store %d turn(s): %s", len(turns), reason)
        try:
            self._on_loss(Loss(self._start.user_id, self._start.call_id, turns, reason))
        except Exception:
            log.exception("on_loss failed")


def _settle(answer: Answer, text: str | None) -> None:
    if not answer.done():
        answer.set_result(text)
