"""Kills the service at random moments, and checks after each start that nothing is lost, doubled or back.

python -m bench.faults [--kills 200] [--seed 1] [--purging]

Many kills find a `Flush` still waiting for the models to load. With --purging, deletions are purged at
once, so that more find a store half rebuilt.
"""

import argparse
import random
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harkback import Client, HarkbackError, Turn
from tests.servers import Server, files_holding

USERS = ("ann", "bea", "cy")
SAYINGS = (
    "I live in {}.",
    "My sister {} rang.",
    "Dr {} changed my dose.",
    "I work at {}.",
    "My dog {} is ill.",
)
KILLS_BETWEEN_AUDITS = 25


@dataclass(frozen=True)
class Step:
    """`send` can be repeated, as a client would after a failure; `note` updates what should be stored."""

    kind: str
    send: Callable[[Client], object]
    note: Callable[[], object] = lambda: None


class Story:
    """Random steps, and what they should leave. Each turn holds a name that is in no other."""

    def __init__(self, seed: int) -> None:
        self._chance = random.Random(seed)
        self.stored: dict[tuple[str, str, str], str] = {}  # the text, by user, call and turn
        self.names: dict[tuple[str, str, str], str] = {}
        self.erased: list[str] = []
        self.acknowledged: Counter[str] = Counter()
        self.purges = self.half_built = 0  # purges that ended, and kills that left a new vector index

    def next_step(self) -> Step:
        user, call = self._chance.choice(USERS), f"call{self._chance.randrange(6)}"
        steps = {
            self._remember: 60,
            lambda user, call: Step("distilling", lambda client: client.end_call(user, call)): 6,
            lambda user, call: Step("distilling", lambda client: client.distill(user)): 2,
            self._forget: 4,
            self._delete: 0.5,
            lambda user, call: Step("flushing and erasing", lambda client: client.flush(user)): 1.5,
            lambda user, call: Step("rebuilding", lambda client: client.reindex(afresh=True)): 0.7,
        }
        return self._chance.choices(list(steps), list(steps.values()))[0](user, call)

    def _remember(self, user: str, call: str) -> Step:
        names = {
            (user, call, f"t{self._chance.randrange(60)}"): "Zq"
            + "".join(self._chance.choices("bcdfgklmnpaeiou", k=10))
            for _ in range(self._chance.randint(1, 4))
        }
        texts = {key: self._chance.choice(SAYINGS).format(name) for key, name in names.items()}
        turns = [Turn(text, id=key[2]) for key, text in texts.items()]
        return Step(
            "writing",
            lambda client: client.remember(user, call, turns),
            lambda: (self.stored.update(texts), self.names.update(names)),
        )

    def _forget(self, user: str, call: str) -> Step:
        return Step(
            "forgetting",
            lambda client: client.forget(user, call_id=call, whole_call=True),
            lambda: self._erase((user, call)),
        )

    def _delete(self, user: str, _call: str) -> Step:
        return Step("forgetting", lambda client: client.delete_user(user), lambda: self._erase((user,)))

    def _erase(self, prefix: tuple[str, ...]) -> None:
        for key in [key for key in self.stored if key[: len(prefix)] == prefix]:
            del self.stored[key]
            self.erased.append(self.names.pop(key))


def take(story: Story, step: Step, client: Client) -> None:
    step.send(client)
    step.note()
    story.acknowledged[step.kind] += 1


def transcript(client: Client) -> list[tuple[tuple[str, str, str], str]]:
    return sorted(
        ((user, turn.call_id, turn.id), turn.text) for user in USERS for turn in client.list_turns(user)
    )


def audit(story: Story, server: Server, client: Client) -> None:
    assert not client.check(dry_run=True).findings, "an index differs from the journal"
    assert not client.status().problems, client.status().problems
    assert not (story.erased and files_holding(server.data, *story.erased)), "erased words are in a file"
    for (user, call, turn), name in list(story.names.items())[:20]:
        found = client.recall(user, name, min_confidence=0, shapes=["turn"]).memories
        assert any(
            (each.call_id, each.turn_id) == (call, turn) for memory in found for each in memory.sources
        )


def run(
    folder: Path, kills: int, seed: int, longest_life: float = 5.0, purging: bool = False
) -> tuple[Story, Counter[str]]:
    """Raises AssertionError at the first fault. Returns the story, and what was under way at the kills."""
    story, clock, interrupted = Story(seed), random.Random(seed), Counter[str]()
    in_doubt: Step | None = None
    settings = ["indexing.workers=1", *(["erasure.within_minutes=0.01"] if purging else [])]
    with Server(folder / "data") as server:
        for life in range(kills + 1):
            with server.start(*settings).client() as client:
                if in_doubt:
                    # The step in doubt is there whole or not at all, and is stored once when sent again.
                    before, found = sorted(story.stored.items()), transcript(client)
                    if in_doubt.kind in ("writing", "forgetting"):
                        take(story, in_doubt, client)
                    assert found in (before, sorted(story.stored.items())), f"lost or doubled at kill {life}"
                assert transcript(client) == sorted(story.stored.items()), f"lost or doubled at kill {life}"
                if life == kills or (life and life % KILLS_BETWEEN_AUDITS == 0):
                    audit(story, server, client)
                if life == kills:
                    break
                dying = threading.Event()
                killer = threading.Timer(clock.uniform(0, longest_life), kill, (server, client, dying))
                killer.start()
                try:
                    while True:
                        take(story, in_doubt := story.next_step(), client)
                except (HarkbackError, ValueError):  # the latter from a closed channel
                    if not dying.is_set():
                        killer.cancel()
                        raise
                killer.join()
                assert in_doubt
                interrupted[in_doubt.kind] += 1
                story.half_built += len(list(server.data.glob("vectors/*"))) > 1
        story.purges = server.log.read_text().count('"message": "purged"')
    return story, interrupted


def kill(server: Server, client: Client, dying: threading.Event) -> None:
    dying.set()
    server.kill()
    client.close()  # or it would spend seconds on retries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--longest-life", type=float, default=5.0, help="seconds")
    parser.add_argument("--purging", action="store_true")
    options = parser.parse_args()
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        story, interrupted = run(
            Path(folder), options.kills, options.seed, options.longest_life, options.purging
        )
    print(f"{options.kills} kills in {time.monotonic() - started:.0f} s: nothing lost, doubled or back.")
    print("under way at a kill:", dict(interrupted))
    print("acknowledged:", dict(story.acknowledged), "turns erased:", len(story.erased))
    print("purges that ended:", story.purges, "kills that left a vector index half built:", story.half_built)


if __name__ == "__main__":
    main()
