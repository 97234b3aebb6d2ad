"""Two nodes on one PostgreSQL, behind nginx. Each has its own embedded Qdrant."""

import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest

from harkback import Client, HarkbackError, Turn
from tests.cluster import Nginx
from tests.servers import HARKBACK, Server, files_holding


@pytest.fixture(scope="module")
def cluster(postgres, tmp_path_factory):
    if reason := Nginx.missing():
        pytest.skip(reason)
    folder = tmp_path_factory.mktemp("cluster")
    settings = (f"journal_url={postgres.new_database()}", "indexing.workers=1")
    with Server(folder / "one") as one, Server(folder / "two") as two:
        with ThreadPoolExecutor() as threads:  # both find the database empty
            list(threads.map(lambda node: node.start(*settings), (one, two)))
        with Nginx(folder, [one.address, two.address]) as proxy:
            yield SimpleNamespace(one=one, two=two, proxy=proxy, settings=settings)


def test_either_node_answers_for_what_the_other_was_told(cluster):
    with cluster.one.client() as one, cluster.two.client() as two:

        def write(number):
            (one, two)[number % 2].remember(
                "ann\0", "c", Turn(f"I saw Dr Okafor, visit {number}.", id=str(number))
            )

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(write, [*range(20), *range(1, 21)]))
        one.remember("ann\0", "move", "We moved to Cork.")
        assert "Cork" in two.recall("ann\0", "where did we move to").context
        two.put_records("ann\0", "bank", [{"amount": 0.1}, {"amount": 0.2}])
        assert one.query_records("ann\0", "select sum(amount) from bank").rows[0][0] == 0.3

        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda node: node.flush(), (one, two)))
        for node in (one, two):
            doctors = [each.entity_id for each in node.list_mentions("ann\0") if "Okafor" in each.text]
            assert (len(doctors), len(set(doctors))) == (21, 1)
            assert len([fact for fact in node.list_facts("ann\0") if "Cork" in fact.text]) == 1
            assert list(node.check().findings) == []


def test_clients_go_on_and_nothing_acknowledged_is_lost_when_a_node_is_killed(cluster):
    users = [f"caller-{n}" for n in range(8)]
    with Client(cluster.proxy.address) as client:

        def talk(user):
            for number in range(30):
                client.remember(user, "c", Turn(f"Note number {number}.", id=str(number)))
                if (user, number) == (users[0], 10):
                    cluster.two.kill()
                assert client.recall(user, "note number", min_confidence=0).memories

        with ThreadPoolExecutor(len(users)) as threads:
            list(threads.map(talk, users))
        for user in users:
            assert [turn.id for turn in client.list_turns(user)] == [str(number) for number in range(30)]
    cluster.two.start(*cluster.settings)


def test_a_request_that_a_dying_node_drops_is_sent_again(cluster, tmp_path):
    dropped = []

    def drop_each_request(listener):
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    dropped.append(connection.recv(65536))

    with socket.create_server(("127.0.0.1", 0)) as dying:
        threading.Thread(target=drop_each_request, args=[dying], daemon=True).start()
        nodes = [cluster.one.address, f"127.0.0.1:{dying.getsockname()[1]}"]
        with Nginx(tmp_path, nodes) as proxy, Client(proxy.address) as client:
            assert all(client.remember(f"dropped-{n}", "c", "hello").changed_count for n in range(24))
    assert dropped


def test_when_postgres_restarts_the_nodes_say_so_and_recover(cluster, postgres):
    with cluster.one.client() as client:
        postgres.stop()
        try:
            with pytest.raises(HarkbackError, match="PostgreSQL"):
                client.remember("bea", "c", "lost on purpose")
        finally:
            postgres.start()
        client.remember("bea", "c", "back again")
        assert [turn.text for turn in client.list_turns("bea")] == ["back again"]


def test_erasure_and_a_revoked_key_reach_a_node_that_was_down(cluster):
    def keys(*arguments):
        command = [*HARKBACK, "keys", *arguments, "--data", cluster.one.data, "--set", cluster.settings[0]]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    kept, revoked = keys("create", "--scope", "admin"), keys("create")
    with cluster.two.client(key=revoked) as two:
        two.remember("leaver", "c", "I went to see Dr Quillfeather.")
        two.flush("leaver")
    cluster.two.stop()
    assert files_holding(cluster.two.data, "Quillfeather")

    with cluster.one.client(key=kept) as one:
        one.delete_user("leaver")
        one.flush()
    keys("revoke", revoked.split("_")[1])

    cluster.two.start(*cluster.settings, "erasure.within_minutes=0.01")
    with cluster.two.client(key=revoked) as two, pytest.raises(HarkbackError, match="revoked"):
        two.status()
    with cluster.two.client(key=kept) as two:
        assert not two.recall("leaver", "Dr Quillfeather").memories
    while files_holding(cluster.two.data, "Quillfeather"):
        time.sleep(0.5)
