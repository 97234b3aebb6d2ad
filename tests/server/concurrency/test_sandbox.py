import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harkback_server.concurrency.sandbox import Sandbox
from harkback_server.errors import LimitReachedError, UnavailableError

LIMITS = {"seconds": 20, "memory_mib": 64}


@pytest.fixture
def sandbox():
    sandbox = Sandbox(processes=2)
    yield sandbox
    sandbox.close()


def test_a_child_is_kept_between_jobs(sandbox):
    assert sandbox.run(os.getpid, **LIMITS) == sandbox.run(os.getpid, **LIMITS) != os.getpid()


def test_a_child_past_its_deadline_is_killed_and_replaced(sandbox):
    first = sandbox.run(os.getpid, **LIMITS)
    with pytest.raises(LimitReachedError, match=r"0\.1 s"):
        sandbox.run(time.sleep, 60, seconds=0.1, memory_mib=64)
    with pytest.raises(ProcessLookupError):
        os.kill(first, 0)
    assert sandbox.run(os.getpid, **LIMITS) != first


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_job_cannot_take_more_memory_than_its_cap(sandbox):
    with pytest.raises(LimitReachedError, match="64 MiB"):
        sandbox.run(bytearray, 100 << 20, **LIMITS)
    assert len(sandbox.run(bytearray, 1 << 20, **LIMITS)) == 1 << 20


def test_a_crash_fails_only_its_own_job(sandbox):
    with pytest.raises(LimitReachedError, match="stopped"):
        sandbox.run(signal.raise_signal, signal.SIGKILL, **LIMITS)
    assert sandbox.run(abs, -1, **LIMITS) == 1


def test_files_that_a_child_makes_are_private(sandbox, tmp_path):
    sandbox.run(os.mkdir, tmp_path / "copy", **LIMITS)
    assert (tmp_path / "copy").stat().st_mode & 0o077 == 0


def test_an_unexpected_error_does_not_carry_the_data(sandbox):
    with pytest.raises(RuntimeError, match="ValueError") as caught:
        sandbox.run(int, "private", **LIMITS)
    assert "private" not in str(caught.value)


def test_other_jobs_go_on_beside_a_slow_one_and_closing_ends_it(sandbox):
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(sandbox.run, time.sleep, 60, **LIMITS)
        assert sandbox.run(abs, -2, **LIMITS) == 2
        assert not slow.done()
        sandbox.close()
        assert isinstance(slow.exception(), UnavailableError)
