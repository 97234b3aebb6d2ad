"""What the tests of live calls share: a caller with a past, a fake OpenAI, and a line that can fail."""

import asyncio
import json
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harkback import Turn

PAST = [
    ("user", "I am allergic to peanuts."),
    ("agent", "Thanks for telling me."),
    ("user", "The spare key is under the blue flowerpot."),
    ("agent", "That is a classic hiding place."),
]
LATER = [("user", "The boiler was serviced and the engineer replaced a valve."), ("agent", "Good to hear.")]
KEY_QUESTION = "Where is the spare key?"
BOILER_QUESTION = "What did the engineer replace in the boiler?"


def give_a_past(client, user):
    for call_id, month, said in (("march", 3, PAST), ("june", 6, LATER)):
        start = datetime(2025, month, 12, 12, tzinfo=UTC)
        turns = [
            Turn(text, role, said_at=start + timedelta(minutes=n)) for n, (role, text) in enumerate(said)
        ]
        client.remember(user, call_id, turns)
        client.end_call(user, call_id)
    client.flush(user)
    return user


def stored(client, call):
    return [(turn.text, turn.interrupted) for turn in client.list_turns(call.user_id, call.call_id)]


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


async def eventually(condition):
    await asyncio.to_thread(until, condition)


def transcripts_sent(monkeypatch, call):
    """A list that fills with each (text, final) that the call sends to the service."""
    sent, ask = [], call._stream.ask
    monkeypatch.setattr(
        call._stream, "ask", lambda text, final: sent.append((text, final)) or ask(text, final)
    )
    return sent


def has_early_answer(call):
    return call._early is not None and call._early.answer.done()


class FakeOpenAI(ThreadingHTTPServer):
    """Chat and speech over HTTP. Each reply is a text, or a (name, arguments) call of a tool."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _OpenAIHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = deque()
        self.chats = []
        self.sentences = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def prompt(self, chat=-1):
        return [message.get("content") or "" for message in self.chats[chat]["messages"]]

    def tool_names(self, chat=-1):
        return [tool["function"]["name"] for tool in self.chats[chat].get("tools", [])]


class _OpenAIHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send("application/json", b'{"data": []}')

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.endswith("/audio/speech"):
            # Half a second in which every sample is a thousand times the sentence's number.
            self.server.sentences.append(request["input"])
            return self._send("audio/pcm", (1000 * len(self.server.sentences)).to_bytes(2, "little") * 12_000)
        reply = self.server.replies.popleft() if self.server.replies else "Right."
        self.server.chats.append(request)
        message = {"role": "assistant", "content": reply}
        if isinstance(reply, tuple):
            function = {"name": reply[0], "arguments": json.dumps(reply[1])}
            call = {"index": 0, "id": "call-1", "type": "function", "function": function}
            message = {"role": "assistant", "tool_calls": [call]}
        reason = "tool_calls" if isinstance(reply, tuple) else "stop"
        choice = {
            "index": 0,
            "delta" if request.get("stream") else "message": message,
            "finish_reason": reason,
        }
        body = json.dumps({"id": f"chat-{len(self.server.chats)}", "model": "fake", "choices": [choice]})
        if request.get("stream"):
            return self._send("text/event-stream", f"data: {body}\n\ndata: [DONE]\n\n".encode())
        return self._send("application/json", body.encode())

    def _send(self, content_type, body):
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("content-type", content_type)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Line:
    """Relays a local port to the service's socket. It can stall, or be cut, and then be restored."""

    def __init__(self, service_address):
        self._path = service_address.removeprefix("unix:")
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._flowing = {"requests": threading.Event(), "responses": threading.Event()}
        self._ends = []
        self.restore()
        threading.Thread(target=self._accept, daemon=True).start()

    def stall(self, *directions):
        for direction in directions or self._flowing:
            self._flowing[direction].clear()

    def cut(self):
        self._is_cut = True
        while self._ends:
            _hang_up(self._ends.pop())

    def restore(self):
        self._is_cut = False
        for flowing in self._flowing.values():
            flowing.set()

    def close(self):
        _hang_up(self._listener)
        self.cut()
        self.restore()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self._is_cut:
                    near.close()
                    continue
                near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                far = socket.socket(socket.AF_UNIX)
                far.connect(self._path)
                self._ends += [near, far]
                for ends in ((near, far, "requests"), (far, near, "responses")):
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, sink, direction):
        with suppress(OSError):
            while data := source.recv(65_536):
                self._flowing[direction].wait()
                sink.sendall(data)
        _hang_up(sink)


def _hang_up(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
