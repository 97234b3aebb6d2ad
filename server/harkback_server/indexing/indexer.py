"""Takes each user's changes through the stages, a batch at a time, users in rotation."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from harkback_server import metrics
from harkback_server.concurrency.right_of_way import give_way
from harkback_server.errors import UnavailableError, cause_of
from harkback_server.indexing.stage import Stage
from harkback_server.journal.database import Journal
from harkback_server.journal.progress import user_progress
from harkback_server.journal.turns import read_changes
from harkback_server.journal.users import latest_changes, user_by_key
from harkback_server.logs import describe_failure

log = logging.getLogger(__name__)

_FEW_CHANGES = 4  # as a live call makes
_LONGEST_RETRY_SECONDS = 30.0
_FAILURES_BEFORE_GIVING_UP_A_WAIT = 3

Task = tuple[int, Stage]  # a user's key, and the stage to advance


@dataclass(frozen=True)
class _Failure:
    count: int
    retry_at: float
    cause: str


class Indexer:
    def __init__(self, journal: Journal, threads: int, on_progress: Callable[[int], None]) -> None:
        self._journal = journal
        self._on_progress = on_progress
        lock = threading.RLock()
        self._changed = threading.Condition(lock)
        self._has_work = threading.Condition(lock)  # apart, so that a write wakes one thread and not all
        self._latest: dict[int, int] = {}
        self._reached: dict[Stage, dict[int, int]] = {}  # each stage comes after those that it follows
        self._ready: deque[Task] = deque()
        self._claimed: set[Task] = set()  # ready or running
        self._running: Counter[Stage] = Counter()
        self._paused: Counter[Stage] = Counter()
        self._failures: dict[Task, _Failure] = {}
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._thread_count = threads

    @property
    def stages(self) -> list[Stage]:
        return list(self._reached)

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    def start(self, stages: Sequence[Stage]) -> None:
        self.look_for_changes()
        for stage in stages:
            self.add_stage(stage)
        for _ in range(self._thread_count):
            self._start_thread(self._work)

    def add_stage(self, stage: Stage) -> None:
        self._reload(stage)
        if type(stage).tick is not Stage.tick:
            self._start_thread(lambda: self._tick(stage))

    def remove_stage(self, stage: Stage) -> None:
        with self._changed:
            del self._reached[stage]
            self._changed.wait_for(lambda: not self._running[stage])
            self._failures = {task: why for task, why in self._failures.items() if task[1] is not stage}
            self._changed.notify_all()

    def notify(self, user_key: int, seq: int) -> None:
        """Call it after a write that took sequence numbers."""
        with self._changed:
            if seq > self._latest.get(user_key, 0):
                self._latest[user_key] = seq
                self._schedule(user_key)

    def skip(self, user_key: int, stage: Stage, seq: int) -> None:
        """For a new user who comes with that stage's work done."""
        with self._changed:
            self._reached[stage][user_key] = seq

    def look_for_changes(self) -> None:
        """Notices writes and deletions that this process was not told of."""
        known = set(self._latest)
        with self._journal.read() as connection:
            latest = latest_changes(connection)
        for user_key in known - latest.keys():
            self.drop_user(user_key)
        for user_key, seq in latest.items():
            self.notify(user_key, seq)

    def drop_user(self, user_key: int) -> None:
        with self._changed:
            self._latest.pop(user_key, None)
            for stage, reached in self._reached.items():
                reached.pop(user_key, None)
                self._failures.pop((user_key, stage), None)
            self._changed.notify_all()
        for stage in self.stages:
            try:
                stage.drop_user(user_key)
            except Exception as error:  # nothing can reach the leftovers, and the purge takes them
                log.warning(
                    "a stage kept a deleted user", extra={"stage": stage.name, **describe_failure(error)}
                )

    def reached(self, user_key: int, stage: Stage) -> int:
        return self._reached.get(stage, {}).get(user_key, 0)

    def lag(self, user_key: int, stages: Sequence[Stage]) -> int:
        """How many of the user's changes some of these stages have yet to see."""
        return max(self._latest.get(user_key, 0) - min(self.reached(user_key, stage) for stage in stages), 0)

    def backlog(self, stage: Stage) -> int:
        """Changes of all users that the stage has yet to see."""
        with self._changed:
            return sum(max(seq - self.reached(key, stage), 0) for key, seq in self._latest.items())

    def problems(self) -> list[str]:
        with self._changed:
            return sorted({failure.cause for failure in self._failures.values()})

    def wait_for(self, stage: Stage, targets: Mapping[int, int], wanted: Callable[[], bool]) -> None:
        """Blocks until the stage has reached each user's target. Raises if it keeps failing."""
        with self._changed:
            for user_key, seq in targets.items():
                task = (user_key, stage)
                needed = [(user_key, each) for each in _with_all_it_follows(stage)]
                if [
                    self._failures.pop(each) for each in needed if each in self._failures
                ]:  # it may have passed
                    self._schedule(user_key)
                while user_key in self._latest and stage in self._reached and self.reached(*task) < seq:
                    failure = next(filter(None, map(self._failures.get, needed)), None)
                    if failure and failure.count >= _FAILURES_BEFORE_GIVING_UP_A_WAIT:
                        raise UnavailableError(
                            f"{failure.cause}. Nothing is lost, and it will be tried again"
                        )
                    if self._stopping.is_set() or not wanted():
                        raise UnavailableError("indexing did not finish in time, and goes on")
                    self._changed.wait(0.25)

    @contextmanager
    def paused(self, stage: Stage) -> Iterator[None]:
        """For swapping a stage's store. Afterwards it goes on from where the new store has got to."""
        with self._changed:
            self._paused[stage] += 1
            self._changed.wait_for(lambda: not self._running[stage])
        try:
            yield
        finally:
            self._reload(stage, resume=True)

    def stop(self) -> None:
        self._stopping.set()
        for stage in self.stages:
            stage.stopping.set()
        with self._changed:
            self._changed.notify_all()
            self._has_work.notify_all()

    def join(self) -> None:
        for thread in self._threads:
            thread.join()

    def _reload(self, stage: Stage, resume: bool = False) -> None:
        reached: dict[int, int] = {}
        try:
            reached = stage.progress()
        finally:
            with self._changed:
                if stage in self._reached or not resume:  # it may have been removed meanwhile
                    self._reached[stage] = reached
                self._paused[stage] -= resume
                self._changed.notify_all()
                for user_key, seq in self._latest.items():
                    if resume or reached.get(user_key, 0) < seq:
                        self._schedule(user_key)

    def _start_thread(self, work: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=work, name="harkback-indexer", daemon=True))
        self._threads[-1].start()

    def _target(self, user_key: int, stage: Stage) -> int:
        return min(
            [self._latest.get(user_key, 0), *(self.reached(user_key, other) for other in stage.follows)]
        )

    def _can_run(self, task: Task) -> bool:
        _, stage = task
        failure = self._failures.get(task)
        return (
            stage in self._reached
            and not self._paused[stage]
            and self.reached(*task) < self._target(*task)
            and (failure is None or failure.retry_at <= time.monotonic())
        )

    def _schedule(self, user_key: int) -> None:
        for stage in self._reached:
            task = (user_key, stage)
            if task not in self._claimed and self._can_run(task):
                self._claimed.add(task)
                # A live call's few turns go ahead of the next batch of an import.
                is_small = self._latest[user_key] - self.reached(*task) <= _FEW_CHANGES
                (self._ready.appendleft if is_small else self._ready.append)(task)
        if self._ready:
            self._has_work.notify()

    def _next_task(self) -> tuple[Task, int, int] | None:
        with self._changed:
            while not self._stopping.is_set():
                if not self._ready:
                    for user_key, _ in [task for task in self._failures if self._can_run(task)]:
                        self._schedule(user_key)
                if not self._ready:
                    self._has_work.wait(0.1 if self._failures else None)
                    continue
                task = self._ready.popleft()
                if self._can_run(task):
                    self._running[task[1]] += 1
                    after = self.reached(*task)
                    return task, after, min(self._target(*task), after + task[1].batch_size)
                self._claimed.remove(task)
            return None

    def _work(self) -> None:
        while work := self._next_task():
            task, after, up_to = work
            user_key, stage = task
            give_way()
            with self._changed:
                if self._ready:
                    self._has_work.notify()
            try:
                up_to = self._advance(user_key, stage, after, up_to)
                failure = None
            except BaseException as error:  # a panic in a library's native code is not an Exception
                failure = self._note_failure(task, error)
            with self._changed:
                self._failures.pop(task, None)
                if stage in self._reached and user_key in self._latest:
                    if failure:
                        self._failures[task] = failure
                    else:
                        self._reached[stage][user_key] = up_to
                self._claimed.remove(task)
                self._running[stage] -= 1
                self._schedule(user_key)
                self._changed.notify_all()
            if not failure:
                self._on_progress(user_key)

    def _advance(self, user_key: int, stage: Stage, after: int, up_to: int) -> int:
        """Returns how far the stage has now got, which another node may have taken past `up_to`."""
        with_others = stage.is_shared and self._journal.is_shared
        with self._journal.claim(user_key, stage.kind) if with_others else nullcontext():
            with self._journal.read() as connection:
                user = user_by_key(connection, user_key)
                if with_others:
                    after = max(after, user_progress(connection, user_key, stage.name))
                if after >= up_to:
                    return after
                changes = read_changes(connection, user_key, after, up_to)
            if user is None:
                self.drop_user(user_key)
            else:
                with metrics.INDEXING_SECONDS.labels(stage.kind).time():
                    stage.advance(user, changes)
        return up_to

    def _note_failure(self, task: Task, error: BaseException) -> _Failure:
        user_key, stage = task
        earlier = self._failures.get(task)
        count = earlier.count + 1 if earlier else 1
        if not self._stopping.is_set() and user_key in self._latest:
            log.error(
                "indexing failed",
                extra={"stage": stage.name, "user_key": user_key, **describe_failure(error)},
            )
        delay = min(0.1 * 2 ** min(count, 16), _LONGEST_RETRY_SECONDS)
        return _Failure(
            count, time.monotonic() + delay, f"indexing is held up at {stage.kind}: {cause_of(error)}"
        )

    def _tick(self, stage: Stage) -> None:
        while not self._stopping.wait(stage.tick_seconds) and stage in self._reached:
            try:
                stage.tick()
            except BaseException as error:
                if not self._stopping.is_set():
                    log.error(
                        "background work failed", extra={"stage": stage.name, **describe_failure(error)}
                    )


def _with_all_it_follows(stage: Stage) -> set[Stage]:
    return {stage}.union(*map(_with_all_it_follows, stage.follows))
