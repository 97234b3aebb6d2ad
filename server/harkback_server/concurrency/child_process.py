"""A process that runs functions for this one, and ends when this one does.

`multiprocessing` would import the main script again, which an application that embeds the service
does not expect, and its workers outlive a parent that is killed.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

T = TypeVar("T")

# Work is spread over processes, so a library's own threads would only compete with them.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


class ChildDiedError(Exception):
    """The process ended without an answer. Start another."""


class ChildProcess:
    def __init__(self, niceness: int = 0) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), str(niceness)],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        self._pipe = Connection(ours.detach())

    def run(self, function: Callable[..., T], *arguments: object, timeout: float | None = None) -> T:
        """One call at a time. After a `TimeoutError` or a `ChildDiedError` the process is gone."""
        try:
            self._pipe.send((function, arguments))
            answered = timeout is None or self._pipe.poll(timeout)
            failed, result = self._pipe.recv() if answered else (True, TimeoutError())
        except (EOFError, OSError):
            self.close()
            raise ChildDiedError(f"exit status {self._process.returncode}") from None
        if not answered:
            self.close()
        if failed:
            raise result
        return cast(T, result)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        """Safe from any thread; a `run` under way raises `ChildDiedError`."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._pipe.close()


def _serve(pipe: Connection) -> None:
    while True:
        answer: tuple[bool, Any]
        try:
            function, arguments = pipe.recv()
            answer = (False, function(*arguments))
        except Exception as error:
            answer = (True, error)
        try:
            pipe.send(answer)
        except OSError:
            return
        except Exception:  # it cannot be pickled
            pipe.send((True, RuntimeError(type(answer[1]).__name__)))


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


if __name__ == "__main__":
    # A terminal or a service manager signals the whole group; the parent decides when we stop.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    os.nice(int(sys.argv[2]))
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    _serve(Connection(int(sys.argv[1])))
