import os
import socket

import pytest

from harkback import Client, LiveCall
from tests.voice import FakeOpenAI, Line, give_a_past


@pytest.fixture
def ana(client, user):
    return give_a_past(client, user)


@pytest.fixture
def call(client, ana):
    """With a deadline that a busy machine cannot miss."""
    with LiveCall(ana, client=client, deadline=30, flush_timeout=30) as call:
        yield call


@pytest.fixture
def line(running):
    line = Line(running.address)
    with Client(line.address) as line.client:
        yield line
    line.close()


@pytest.fixture
def openai(monkeypatch):
    """Stands in for every paid model, and fails the test if a framework looks up any other host."""
    fake, outside, look_up = FakeOpenAI(), [], socket.getaddrinfo

    def only_this_machine(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            outside.append(host)
            raise socket.gaierror("tests make no outside connection")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_this_machine)
    for name in list(os.environ):
        if name.upper().startswith(("LIVEKIT_", "OPENAI_", "OTEL_")):
            monkeypatch.delenv(name)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "*")
    for name in ("OPENAI_BASE_URL", "LIVEKIT_INFERENCE_URL"):
        monkeypatch.setenv(name, fake.url)
    for name in ("OPENAI_API_KEY", "LIVEKIT_API_KEY", "LIVEKIT_API_SECRET"):
        monkeypatch.setenv(name, "not-a-real-key-" * 3)
    yield fake
    fake.shutdown()
    fake.server_close()
    assert outside == []
