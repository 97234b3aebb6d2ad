"""Starts the service, loads four years of one invented caller, and asks it questions over gRPC."""

import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import grpc

from harkback import Client

HARKBACK = Path(sys.executable).with_name("harkback")
QUESTIONS = [
    "Where do I live?",
    "Do I like the window seat?",
    "Shall I get the satay tonight?",
    "What can't I have because of my blood pressure tablets?",
    "What's my passport number?",
]


def ask(client: Client, question: str) -> None:
    started = time.perf_counter()
    found = client.recall("nuala", question, limit=3, explain=True)
    milliseconds = (time.perf_counter() - started) * 1000
    print(f"\n> {question}   ({milliseconds:.1f} ms, {found.tokens} tokens)")
    print(found.context or "Nothing bears on that.")
    if path := max((memory.explanation.path for memory in found.memories), key=len, default=None):
        print("Reached through:", " → ".join(hop.entity_name for hop in path))


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as data, Client(address, key="") as client:
        server = subprocess.Popen(
            [HARKBACK, "serve", "--data", data, "--listen", address, "--set", "log_level=warning"]
        )
        try:
            grpc.channel_ready_future(client.channel).result(timeout=300)
            calls = Path(__file__).with_name("calls.json")
            subprocess.run([HARKBACK, "import", calls, "--user", "nuala", "--server", address], check=True)
            client.brief("nuala")  # an agent does this as a call starts; it loads the caller's history
            for question in QUESTIONS:
                ask(client, question)
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
