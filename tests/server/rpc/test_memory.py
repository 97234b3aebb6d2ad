from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback import HarkbackError, Turn
from harkback.v1 import core_pb2, memory_pb2, memory_pb2_grpc

MARCH = datetime(2021, 3, 12, 9, 30, tzinfo=UTC)


@pytest.fixture
def stub(client):
    """What a client generated from the protocol alone would be."""
    return memory_pb2_grpc.MemoryServiceStub(client.channel)


def texts(client, user, call=""):
    return [turn.text for turn in client.list_turns(user, call)]


def source_ids(found):
    return [source.turn_id for memory in found.memories for source in memory.sources]


def test_a_turn_comes_back_as_it_was_given(client, user):
    turn = Turn("Hi,\n  there ", "agent", "Ada", MARCH, "t1", ["b", "a"], {"k": "v"}, 2.5, True, True)
    client.remember(user, "c", turn)
    [stored] = client.list_turns(user)
    assert (stored.id, stored.call_id, stored.text, stored.speaker) == ("t1", "c", "Hi,\n  there ", "Ada")
    assert (stored.role, stored.said_at.ToDatetime(UTC)) == (core_pb2.ROLE_AGENT, MARCH)
    assert (list(stored.tags), dict(stored.metadata)) == (["b", "a"], {"k": "v"})
    assert (stored.salience, stored.pinned, stored.interrupted) == (2.5, True, True)


def test_a_turn_is_found_the_moment_it_is_acknowledged(client, user):
    client.remember(user, "c", Turn("The spare key is under the blue flowerpot.", id="key"))
    assert source_ids(client.recall(user, "where is the spare key")) == ["key"]


def test_an_unknown_user_has_no_memories_and_that_is_no_error(client, user):
    assert not client.recall(user, "anything").memories
    assert texts(client, user) == list(client.list_calls(user)) == []
    assert not client.delete_user(user).existed
    assert client.forget(user, call_id="c", whole_call=True).turn_count == 0
    client.end_call(user, "c")
    client.flush(user)
    assert user not in [each.id for each in client.list_users()]


def test_twenty_threads_writing_the_same_ids_for_two_users_keep_them_apart(client, user):
    friends = {f"{user}-a": "Dr Okafor", f"{user}-b": "Dr Lindqvist"}

    def write(number):
        for name, friend in friends.items():
            client.remember(name, "c", Turn(f"I saw {friend} about it, visit {number}.", id=f"t{number}"))

    with ThreadPoolExecutor(20) as threads:
        list(threads.map(write, range(20)))
    for name, friend in friends.items():
        client.flush(name)
        assert sorted(texts(client, name)) == sorted(
            f"I saw {friend} about it, visit {n}." for n in range(20)
        )
        doctors = [mention for mention in client.list_mentions(name) if "Dr" in mention.text]
        assert {mention.text for mention in doctors} == {friend}
        assert (len(doctors), len({mention.entity_id for mention in doctors})) == (20, 1)


def test_metadata_that_names_another_user_changes_nothing(client, user):
    client.remember(user, "c", Turn("My locker code is 4471.", metadata={"user_id": f"{user}-other"}))
    client.flush(user)
    assert "4471" in client.recall(user, "locker code").context
    assert not client.recall(f"{user}-other", "locker code", min_confidence=0).memories


def test_a_retry_without_ids_is_stored_once_and_another_call_is_new(stub, client, user):
    request = memory_pb2.RememberRequest(user_id=user, call_id="c1", turns=[{"text": "yes"}, {"text": "yes"}])
    first, again = stub.Remember(request), stub.Remember(request)
    assert (first.changed_count, again.changed_count) == (2, 0)
    assert first.turn_ids == again.turn_ids
    request.call_id = "c2"
    stub.Remember(request)
    assert len(texts(client, user)) == 4


def test_a_correction_keeps_its_place_and_time_and_the_old_words_are_not_found(client, user):
    client.remember(user, "c", [Turn("My dentist is in Galway.", id="a"), Turn("Noted.", "agent", id="b")])
    client.flush(user)
    before = next(client.list_turns(user)).said_at
    client.remember(user, "c", Turn("My dentist is in Sligo.", id="a"))
    assert texts(client, user) == ["My dentist is in Sligo.", "Noted."]
    assert next(client.list_turns(user)).said_at == before
    for _ in ("at once", "after indexing"):
        context = client.recall(user, "is my dentist in Galway", min_confidence=0).context
        assert "Sligo" in context
        assert "Galway" not in context
        client.flush(user)


@pytest.mark.parametrize("undo", ["correct", "forget", "delete"])
def test_a_late_retry_cannot_undo_what_came_after(client, user, undo):
    def send():
        client.remember(user, "c", Turn("the old words", id="t"), request_id="first")

    send()
    {
        "correct": lambda: client.remember(user, "c", Turn("the new words", id="t")),
        "forget": lambda: client.forget(user, call_id="c", turn_ids=["t"]),
        "delete": lambda: client.delete_user(user),
    }[undo]()
    send()
    assert "the old words" not in texts(client, user)


AWKWARD = [
    "O'Neil\"; DROP TABLE turns; --",
    "../../etc/passwd",
    "a:b/c\\d",
    "🙂 家族 мама",
    "a\0b",
    "%_*",
    " ",
]


@pytest.mark.parametrize("awkward", AWKWARD)
def test_ids_and_text_in_any_script_are_stored_and_found(client, user, awkward):
    name = user + awkward
    client.remember(
        name, awkward, Turn(f"The password for the shed is {awkward}", id=awkward, tags=[awkward])
    )
    client.flush(name)
    [memory] = client.recall(name, f"shed password {awkward}", tags=[awkward], call_ids=[awkward]).memories
    assert (memory.sources[0].call_id, memory.sources[0].turn_id) == (awkward, awkward)
    assert [call.id for call in client.list_calls(name)] == [awkward]


def test_every_part_of_a_very_long_turn_can_be_found(client, user):
    filler = "We went over the quarterly figures and the plans for the next meeting in some detail. " * 60
    needles = {
        "who tunes the piano": "The piano is tuned by a man from Ennis.",
        "where is the beehive": "The beehive stands behind the orchard wall.",
        "what is the boat called": "Our boat is called the Marigold.",
    }
    client.remember(
        user, "c", Turn(" ".join(filler + needle for needle in needles.values()), "user", "Ada", MARCH)
    )
    client.flush(user)
    for query, needle in needles.items():
        best = client.recall(user, query).memories[0]
        assert needle in best.text
        assert (best.speaker, best.said_at.ToDatetime(UTC)) == ("Ada", MARCH)


def test_filters_apply_before_the_cut(client, user):
    client.remember(user, "loud", [Turn(f"My car is a red Volvo, as I said {n} times.") for n in range(150)])
    odd = Turn("The van needs new tyres.", "agent", said_at=MARCH, id="odd", tags=["x"], metadata={"k": "v"})
    client.remember(user, "quiet", odd)
    client.flush(user)
    for only in (
        {"call_ids": ["quiet"]},
        {"roles": ["agent"]},
        {"tags": ["x"]},
        {"metadata": {"k": "v"}},
        {"since": MARCH, "until": MARCH + timedelta(seconds=1)},
    ):
        assert source_ids(client.recall(user, "what is my car", min_confidence=0, **only)) == ["odd"], only


def test_a_note_is_recalled_without_neighbours_and_can_be_corrected_and_forgotten(client, user):
    client.add_note(user, "Prefers to be called after six.")
    note = client.add_note(user, "The gate code is 1234.", tags=["home"]).id
    client.add_note(user, "The gate code is 9876.", tags=["home"], id=note)
    client.flush(user)
    best = client.recall(user, "gate code").memories[0]
    assert "9876" in best.text
    assert (best.sources[0].call_id, best.sources[0].turn_id, list(best.context_sources)) == ("", note, [])
    assert list(client.list_calls(user)) == []
    client.forget(user, note_ids=[note])
    assert texts(client, user) == ["Prefers to be called after six."]


def test_calls_are_listed_oldest_first_and_a_late_turn_opens_an_ended_one(client, user):
    client.remember(user, "new", "hello")
    client.remember(
        user, "old", [Turn("one", said_at=MARCH), Turn("two", said_at=MARCH + timedelta(minutes=1))]
    )
    client.end_call(user, "new")
    new = list(client.list_calls(user))[1]
    assert (new.id, new.turn_count, new.ended) == ("new", 1, True)
    client.remember(user, "new", "one more thing")
    old, new = client.list_calls(user)
    assert (old.last_said_at.seconds - old.started_at.seconds, new.turn_count, new.ended) == (60, 2, False)


def test_calls_come_in_pages(stub, client, user):
    for call in "abc":
        client.remember(user, call, Turn("hello", said_at=MARCH))
    first = stub.ListCalls(memory_pb2.ListCallsRequest(user_id=user, page_size=2))
    second = stub.ListCalls(memory_pb2.ListCallsRequest(user_id=user, page_token=first.next_page_token))
    assert ([call.id for call in (*first.calls, *second.calls)], second.next_page_token) == (list("abc"), "")


def test_reading_around_a_turn_stays_in_its_call(client, user):
    client.remember(user, "c", [Turn(str(n), id=str(n), said_at=MARCH) for n in range(6)])
    client.remember(user, "other", Turn("elsewhere", said_at=MARCH))
    assert [turn.text for turn in client.read_around(user, "c", "4", before=2).turns] == ["2", "3", "4", "5"]
    with pytest.raises(HarkbackError) as caught:
        client.read_around(user, "other", "4")
    assert caught.value.code is grpc.StatusCode.NOT_FOUND


@settings(max_examples=15)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=12), st.integers(1, 5), st.uuids())
def test_pages_give_every_turn_once_by_time_and_then_arrival(client, user, minutes, page_size, call):
    turns = [Turn("ok", id=str(n), said_at=MARCH + timedelta(minutes=m)) for n, m in enumerate(minutes)]
    client.remember(user, call.hex, turns)
    listed = [turn.id for turn in client.list_turns(user, call.hex, page_size=page_size)]
    assert listed == [turn.id for turn in sorted(turns, key=lambda turn: turn.said_at)]
    client.delete_user(user)


def test_a_page_of_long_turns_fits_a_client_with_default_limits(running, client, user):
    client.remember(user, "c", [Turn('{"a": "%s"}' % ("語" * 199_000), "tool") for _ in range(8)])
    with grpc.insecure_channel(running.address) as channel:
        page = memory_pb2_grpc.MemoryServiceStub(channel).ListTurns(memory_pb2.ListTurnsRequest(user_id=user))
    assert 0 < len(page.turns) < 8
    assert page.next_page_token
    client.delete_user(user)
