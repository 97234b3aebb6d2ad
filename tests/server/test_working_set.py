import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

from harkback_server.turns import DEFAULT_TENANT, UserName
from harkback_server.working_set import WorkingSet, WorkingSets


def touch(working_sets, user):
    with working_sets.use(UserName(DEFAULT_TENANT, user)) as working_set:
        return weakref.ref(working_set)


def test_small_users_evict_each_other_and_not_the_one_who_fills_the_cap(running, client, user):
    large, first, second = (f"{user}-{name}" for name in ("large", "first", "second"))
    client.remember(large, "call", ["Hm. " * 5000])
    for small in (first, second):
        client.remember(small, "call", ["Hello."])
    client.flush()
    service = running.service
    small_bytes = touch(service.working_sets, first)().nbytes
    working_sets = WorkingSets(service.journal, small_bytes * 3 // 2, service._new_working_set)

    kept = touch(working_sets, large)
    evicted = touch(working_sets, first)
    assert touch(working_sets, large)() is kept()
    touch(working_sets, second)

    assert kept()
    assert not evicted()


def test_a_dropped_working_set_is_freed_without_the_collector(running, client, user):
    client.remember(user, "call", ["My sister Orla lives in Cork.", "I am allergic to peanuts."])
    client.flush(user)
    client.recall(user, "where does my sister live")
    client.neighbours(user, "Orla")
    with running.service.working_sets.use(UserName(DEFAULT_TENANT, user)) as working_set:
        key = working_set.user.key
        parts = [
            weakref.ref(part) for part in (working_set.history, working_set.graph, working_set.facts.ledger)
        ]
    del working_set

    gc.disable()
    try:
        running.service.working_sets.drop(key)
        assert [part() for part in parts] == [None] * 3
    finally:
        gc.enable()


def test_callers_who_wait_for_a_long_load_leave_the_live_threads_to_others(
    running, client, user, monkeypatch
):
    other = f"{user}-other"
    client.remember(user, "call", ["One.", "Two.", "My sister is Orla."])
    client.remember(other, "call", ["My brother is Tam."])
    monkeypatch.setattr("harkback_server.working_set._CHANGES_AT_ONCE", 2)
    loading, may_finish, read_history = threading.Event(), threading.Event(), WorkingSet._read_history

    def slowly(working_set, connection, stored):
        if stored.name.id == user:
            loading.set()
            may_finish.wait(60)
        read_history(working_set, connection, stored)

    monkeypatch.setattr(WorkingSet, "_read_history", slowly)
    with ThreadPoolExecutor(8) as threads:
        waiting = [threads.submit(client.recall, user, "my sister", min_confidence=0) for _ in range(8)]
        loading.wait(60)
        time.sleep(0.2)  # for the rest to arrive
        try:
            assert "Tam" in client.recall(other, "my brother", min_confidence=0, timeout=10).context
        finally:
            may_finish.set()
        assert all("Orla" in each.result().context for each in waiting)
