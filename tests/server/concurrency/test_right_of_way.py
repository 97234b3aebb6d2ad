import threading

import pytest

from harkback_server.concurrency.right_of_way import (
    SharedLock,
    claim_right_of_way,
    give_way,
    never_give_way,
    release_right_of_way,
)


@pytest.fixture
def live_request():
    claim_right_of_way()
    yield
    release_right_of_way()


def test_work_in_tiny_steps_gets_done_under_a_request_that_never_ends(live_request):
    def work():
        for _ in range(2000):  # 50 s, if each step waited
            give_way()

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(30)

    assert not worker.is_alive()


def test_work_does_not_give_way_to_a_request_that_waits_for_its_lock(live_request, monkeypatch):
    monkeypatch.setattr("harkback_server.concurrency.right_of_way._BURST_SECONDS", 3600)
    lock, held = SharedLock(), threading.Event()

    def work():
        with lock:
            held.set()
            give_way()

    def request():
        never_give_way()
        with lock:
            pass

    worker, caller = (threading.Thread(target=each, daemon=True) for each in (work, request))
    worker.start()
    held.wait()
    worker.join(0.1)
    assert worker.is_alive()

    caller.start()
    caller.join(30)

    assert not caller.is_alive()
