"""Child processes for work that a caller controls, such as SQL and Cypher.

A child bounds time and memory and holds none of the server's connections or environment. It does not
confine files or the network: the function that it runs must refuse those itself.
"""

import os
import resource
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar, cast

from harkback_server.errors import LimitReachedError, ServiceError, UnavailableError

T = TypeVar("T")

MIB = 1 << 20
_START_SECONDS = 60.0  # for imports, which are not charged to a job's deadline


class Sandbox:
    """Up to `processes` children, each started when first needed and kept until it overruns."""

    def __init__(self, processes: int = 4) -> None:
        self._places = threading.Semaphore(processes)
        self._lock = threading.Lock()
        self._idle: list[_Child] = []
        self._children: set[_Child] = set()
        self._closed = False

    def run(self, function: Callable[..., T], *args: object, seconds: float, memory_mib: int) -> T:
        """Call a module-level function in a child, and wait for it. Safe from any thread.

        The function's own `ServiceError` is raised here, and an overrun is a `LimitReachedError`.
        `memory_mib` is on top of what the child's imports take.
        """
        if not self._places.acquire(timeout=2 * seconds):
            raise UnavailableError("too many queries are running; try again")
        try:
            child = self._take()
            try:
                outcome = child.call(function, args, seconds, memory_mib)
            except BaseException:
                self._discard(child)
                raise
            with self._lock:
                self._idle.append(child)
        finally:
            self._places.release()
        if isinstance(outcome, Exception):
            raise outcome
        return cast(T, outcome)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
            for child in self._children:
                child.process.kill()  # the thread that waits for a busy child discards it
        for child in idle:
            self._discard(child)

    def _take(self) -> "_Child":
        with self._lock:
            if self._closed:
                raise UnavailableError("the service is stopping")
            while self._idle:
                child = self._idle.pop()
                if child.process.poll() is None:
                    return child
                child.stop()
                self._children.discard(child)
            child = _Child()
            self._children.add(child)
            return child

    def _discard(self, child: "_Child") -> None:
        child.stop()
        with self._lock:
            self._children.discard(child)


class _Child:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        # Not multiprocessing's spawn, which imports the parent's main module and copies its environment.
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env={"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1", "TZ": "UTC"}
                | {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
                umask=0o077,
                start_new_session=True,  # Ctrl-C is for the server, which then stops its children
            )
        self._pipe = Connection(ours.detach())

    def call(
        self, function: Callable[..., object], args: tuple[object, ...], seconds: float, memory_mib: int
    ) -> object:
        """The function's result or its exception. Raising means that the child is no longer usable."""
        try:
            self._pipe.send((function, args, seconds, memory_mib))
            if not self._pipe.poll(_START_SECONDS):
                raise UnavailableError("the process that runs queries did not start; try again")
            self._pipe.recv_bytes()
            if not self._pipe.poll(seconds):
                raise LimitReachedError(f"stopped at the limit of {seconds:g} s")
            outcome = self._pipe.recv()
        except (EOFError, OSError):
            # Native code usually aborts when it is refused memory.
            raise LimitReachedError(
                f"the process ended, probably at the limit of {memory_mib} MiB of memory"
            ) from None
        if isinstance(outcome, MemoryError):
            raise LimitReachedError(f"stopped at the limit of {memory_mib} MiB of memory")
        return outcome

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._pipe.close()


def _cap_memory(allowance: int | None) -> None:
    """Only Linux counts every allocation against RLIMIT_DATA. Files mapped for reading are not counted."""
    if sys.platform == "linux":
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        cap = ceiling
        if allowance is not None:
            cap = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize() + allowance
            if ceiling != resource.RLIM_INFINITY:
                cap = min(cap, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (cap, ceiling))


def _serve_one(pipe: Connection) -> None:
    function, args, seconds, memory_mib = pipe.recv()
    pipe.send_bytes(b"started")
    signal.setitimer(signal.ITIMER_REAL, seconds + 5)  # ends a runaway job even if the server has died
    _cap_memory(memory_mib * MIB)
    try:
        pipe.send(function(*args))
    except MemoryError:
        _cap_memory(None)
        pipe.send(MemoryError())
    except ServiceError as error:
        pipe.send(error)
    except Exception as error:
        # The message may quote a user's data, and this error will be logged.
        frames = "".join(traceback.format_tb(error.__traceback__))
        pipe.send(RuntimeError(f"{type(error).__name__} in the sandbox\n{frames}"))
    _cap_memory(None)
    signal.setitimer(signal.ITIMER_REAL, 0)


def _serve(pipe: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would be a copy of a user's data
    with suppress(EOFError, ConnectionError):
        while True:
            _serve_one(pipe)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
