import json
import shutil
import signal
import subprocess
import time
import urllib.request

import grpc
import pytest

from harkback import Turn
from harkback.v1 import record_pb2, record_pb2_grpc
from tests.cluster import free_port
from tests.servers import HARKBACK, Server

STORY = [
    Turn("My greyhound Biscuit hates thunderstorms.", id="dog"),
    Turn("Dr Okafor moved her surgery to Ennis.", id="doctor"),
    Turn("I am learning to play the cello.", id="cello"),
]


def answers(client):
    client.flush()
    found = client.recall("ann", "which instrument am I practising", min_confidence=0)
    return found.context, [(mention.entity_id, mention.text) for mention in client.list_mentions("ann")]


def serve(*arguments):
    return subprocess.run(
        [*HARKBACK, "serve", *map(str, arguments)], capture_output=True, text=True, timeout=120
    )


def test_an_acknowledged_turn_survives_kill_9_and_lost_stores_are_rebuilt(server):
    with server.start().client() as client:
        client.remember("ann", "c", STORY)
    server.kill()
    with server.start().client() as client:
        assert [turn.id for turn in client.list_turns("ann")] == ["dog", "doctor", "cello"]
        before = answers(client)
        assert before[1]
    assert server.stop() == 0

    shutil.rmtree(server.data / "graph")
    for path in (server.data / "vectors").rglob("*.*"):
        if path.is_file() and path.stat().st_size > 4096:
            path.write_bytes(path.read_bytes()[:100])
    with server.start().client() as client:
        assert answers(client) == before
        assert not client.status().problems


def test_a_second_server_on_the_same_folder_or_port_says_so_and_the_first_drains(server, tmp_path):
    metrics = f"127.0.0.1:{free_port()}"
    server.start(f"metrics_listen={metrics}")
    same_folder = serve("--data", server.data, "--listen", "127.0.0.1:0")
    assert (same_folder.returncode, "another Harkback is using" in same_folder.stderr) == (1, True)
    same_port = serve("--data", tmp_path / "other", "--listen", server.address)
    assert (same_port.returncode, "already in use" in same_port.stderr) == (1, True)

    with server.client() as client:
        client.recall("nobody", "anything")
        page = urllib.request.urlopen(f"http://{metrics}/metrics").read().decode()
        assert 'harkback_recalls_total{result="empty"} 1.0' in page
        assert 'harkback_storage_bytes{part="journal"}' in page

        def batches():
            yield [{"n": 1}]
            while not list(client.list_collections("ann")):
                time.sleep(0.02)
            server.process.send_signal(signal.SIGTERM)
            time.sleep(0.5)
            yield [{"n": 2}]

        stream = record_pb2_grpc.RecordServiceStub(client.channel).StreamRecords
        requests = (
            record_pb2.StreamRecordsRequest(
                batch={"user_id": "ann", "collection": "t", "json": json.dumps(b)}
            )
            for b in batches()
        )
        assert stream.with_call(requests)[1].code() is grpc.StatusCode.OK
    assert server.process.wait(60) == 0
    assert [json.loads(line)["message"] for line in server.log.read_text().splitlines()][-1] == "stopped"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--listen", "7411"], "host:port"),
        (["--set", "indexing.wrokers=2"], "`indexing.wrokers`: there is no such setting"),
        (["--set", "limits.hops=many"], "`limits.hops`"),
        (["--config", "missing.toml"], "missing.toml"),
        (["--set", "embedding.model=/no/such/folder"], "embedding.model"),
    ],
)
def test_a_bad_start_names_its_cause_without_a_trace(tmp_path, arguments, cause):
    result = serve("--data", tmp_path, "--listen", "127.0.0.1:0", *arguments)
    assert result.returncode == 1
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl")
def test_grpcurl_works_as_it_is(tmp_path):
    def grpcurl(method, request):
        command = ["grpcurl", "-plaintext", "-d", json.dumps(request), server.address, method]
        return subprocess.run(command, capture_output=True, text=True)

    with Server(tmp_path / "data").start() as server:
        assert "SERVING" in grpcurl("grpc.health.v1.Health/Check", {}).stdout
        turns = [{"role": "ROLE_USER", "text": "I keep bees.", "said_at": "2024-01-01T00:00:00Z"}]
        grpcurl("harkback.v1.MemoryService/Remember", {"user_id": "ann", "call_id": "c", "turns": turns})
        assert (
            "I keep bees."
            in grpcurl("harkback.v1.MemoryService/Recall", {"user_id": "ann", "query": "bees"}).stdout
        )
        assert '"field": "query"' in grpcurl("harkback.v1.MemoryService/Recall", {"user_id": "ann"}).stderr
