"""Child processes for work that a caller controls, such as SQL and Cypher.

A child bounds time and memory. It does not confine files or the network: the function that it runs
must refuse those itself.
"""

import os
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from harkback_server.concurrency.child_pool import ChildPool
from harkback_server.concurrency.child_process import ChildDiedError
from harkback_server.errors import LimitReachedError, ServiceError, UnavailableError

T = TypeVar("T")

MIB = 1 << 20
_IMPORT_SECONDS = 120.0


class Sandbox:
    """Up to `processes` children, each started when first needed and kept until it overruns."""

    def __init__(self, processes: int = 4) -> None:
        self._children = ChildPool(processes)

    def run(self, function: Callable[..., T], *args: object, seconds: float, memory_mib: int) -> T:
        """Calls a module-level function in a child, and waits for it. Safe from any thread.

        The function's own `ServiceError` is raised here, and an overrun is a `LimitReachedError`.
        Neither limit counts what the function's module takes to import.
        """
        with self._children.borrow(patience=2 * seconds) as child:
            try:
                child.run(_prepare, function, timeout=_IMPORT_SECONDS)
                result: T = child.run(_run_limited, function, args, seconds, memory_mib, timeout=seconds)
                return result
            except TimeoutError:
                raise LimitReachedError(f"stopped at the limit of {seconds:g} s") from None
            except (MemoryError, ChildDiedError):  # native code usually aborts when it is refused memory
                child.close()
                if self._children.closed:
                    raise UnavailableError("the service is stopping") from None
                raise LimitReachedError(f"stopped at the limit of {memory_mib} MiB of memory") from None

    def close(self) -> None:
        self._children.close()


def _prepare(_function: object) -> None:
    """Receiving the function has imported its module."""
    os.umask(0o077)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would be a copy of a user's data


def _run_limited(function: Callable[..., T], args: tuple[object, ...], seconds: float, memory_mib: int) -> T:
    signal.setitimer(signal.ITIMER_REAL, seconds + 5)  # ends a runaway job even if the server has died
    before = resource.getrlimit(resource.RLIMIT_DATA)
    # Only Linux counts every allocation against this limit. Files mapped for reading are not counted.
    if sys.platform == "linux":
        cap = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize() + memory_mib * MIB
        if before[0] == resource.RLIM_INFINITY or cap < before[0]:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, before[1]))
    try:
        return function(*args)
    except (ServiceError, MemoryError):
        raise
    except Exception as error:
        # Its message may quote a user's data.
        frames = "".join(traceback.format_tb(error.__traceback__))
        raise RuntimeError(f"{type(error).__name__} in the sandbox\n{frames}") from None
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
        signal.setitimer(signal.ITIMER_REAL, 0)
