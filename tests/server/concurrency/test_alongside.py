import threading
import time

import pytest

from harkback_server.concurrency.alongside import alongside


def test_both_jobs_run_at_once():
    meeting = threading.Barrier(2, timeout=30)
    assert sorted(alongside(meeting.wait, meeting.wait)) == [0, 1]


def test_a_failure_here_waits_for_the_job_there():
    started, ended = threading.Event(), threading.Event()

    def there():
        started.set()
        time.sleep(0.05)
        ended.set()

    def here():
        started.wait()
        raise LookupError

    with pytest.raises(LookupError):
        alongside(here, there)
    assert ended.is_set()
