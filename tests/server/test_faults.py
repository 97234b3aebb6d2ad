import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from bench import faults
from harkback import HarkbackError, Turn
from harkback_server.embedded import embedded
from tests.servers import Server

START = datetime(2024, 1, 1, tzinfo=UTC)


def test_kills_at_random_moments_lose_nothing(tmp_path):
    story, _ = faults.run(tmp_path, kills=4, seed=1, longest_life=3)
    assert story.acknowledged["writing"]


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def wait_for_health(client, wanted):
    check = health_pb2_grpc.HealthStub(client.channel).Check
    while check(health_pb2.HealthCheckRequest()).status != getattr(health_pb2.HealthCheckResponse, wanted):
        time.sleep(0.1)


def test_a_full_disk_is_reported_loses_nothing_and_passes(small_disk, tmp_path):
    with Server(small_disk / "data", tmp_path / "log").start() as server, server.client() as client:
        stored = ["I am learning to play the cello."]
        client.remember("ann", "c", stored)
        client.flush()
        subprocess.run(["dd", "if=/dev/zero", f"of={small_disk}/filler", "bs=64k"], capture_output=True)

        def talk():
            while True:
                client.remember("ann", "c", text := f"Dr Okafor said thing number {len(stored)}.")
                stored.append(text)

        with pytest.raises(HarkbackError, match="disk is full") as caught:
            talk()
        assert caught.value.code is grpc.StatusCode.UNAVAILABLE
        wait_for_health(client, "NOT_SERVING")
        assert "disk is full" in " ".join(client.status().problems)
        assert "cello" in client.recall("ann", "what am I learning").context

        (small_disk / "filler").unlink()
        wait_for_health(client, "SERVING")
        assert [turn.text for turn in client.list_turns("ann")] == stored
        assert list(client.check().findings) == []


SAYINGS = [
    "I live in Leeds.",
    "We moved to Cork.",
    "Priya Nair rang.",
    "Tom Weller is my boss.",
    "I saw Dr Okafor.",
    "ok",
]
CALLS, TURNS = st.sampled_from("ab"), st.sampled_from("123")


def test_any_mix_of_writes_merges_and_restarts_agrees_with_a_dictionary_and_with_a_rebuild(tmp_path):
    def start():
        return embedded(tmp_path, indexing={"workers": 1})

    def answers(user):
        service.flush(user)
        queries = ("where do I live", "who rang", "my doctor")
        found = [service.recall(user, query, now=START, min_confidence=0).context for query in queries]
        return [*found, *service.list_mentions(user), *service.list_facts(user)]

    class Memory(RuleBasedStateMachine):
        @initialize()
        def begin(self):
            self.user, self.model = f"user{len(users)}", {}
            users.append(self.user)

        @rule(call=CALLS, turns=st.dictionaries(TURNS, st.sampled_from(SAYINGS), min_size=1))
        def remember_or_correct(self, call, turns):
            said_at = START - timedelta(days=ord(call))
            service.remember(
                self.user, call, [Turn(text, id=turn, said_at=said_at) for turn, text in turns.items()]
            )
            self.model |= {(call, turn): text for turn, text in turns.items()}

        @rule(call=CALLS, turn=TURNS)
        def forget(self, call, turn):
            gone = service.forget(self.user, call_id=call, turn_ids=[turn]).turn_count
            assert gone == (self.model.pop((call, turn), None) is not None)

        @rule()
        def merge(self):
            while service.status(self.user).indexing_lag:
                time.sleep(0.02)
            entities = sorted({mention.entity_id for mention in service.list_mentions(self.user)})[:2]
            if len(entities) == 2:
                service.merge_entities(self.user, entities)
                assert (
                    len({mention.entity_id for mention in service.list_mentions(self.user)} & set(entities))
                    == 1
                )

        @rule(really=st.integers(0, 9))
        def restart(self, really):
            nonlocal service
            if really == 5:  # it takes seconds
                service.close()
                service = start()

        @invariant()
        def only_what_is_stored_can_be_read(self):
            assert {
                (turn.call_id, turn.id): turn.text for turn in service.list_turns(self.user)
            } == self.model
            for mention in service.list_mentions(self.user):
                assert (
                    self.model[mention.call_id, mention.turn_id][mention.start : mention.end] == mention.text
                )
            for memory in service.recall(self.user, "who and where", min_confidence=0).memories:
                assert all((source.call_id, source.turn_id) in self.model for source in memory.sources)

    users, service = [], start()
    try:
        run_state_machine_as_test(
            Memory, settings=settings(max_examples=8, stateful_step_count=20, phases=[Phase.generate])
        )
        live = [answers(user) for user in users]
        service.close()
        for projection in ("vectors", "graph"):
            shutil.rmtree(tmp_path / projection)
        service = start()
        assert [answers(user) for user in users] == live
    finally:
        service.close()
