"""Builds each store once, and lends out copies. Delete the cache folder to build them again."""

import argparse
import itertools
import json
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from platformdirs import user_cache_path

from bench.stores.seed import Seed, SeedCall, index_seed, labelled_sets
from bench.stores.varying import Varier, new_spelling
from bench.stores.writing import UserWriter
from harkback_server.evaluation.recall_set import RecallSet, find_recall_sets, read_recall_set
from harkback_server.service import Service
from harkback_server.settings import load_settings
from harkback_server.turns import DAY, SECOND

_DECADE = 3652 * DAY
_BEGINNING = int(datetime(2016, 1, 1, tzinfo=UTC).timestamp()) * SECOND


def user_name(number: int = 0) -> str:
    return f"user-{number}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds the recall sets in locomo/, voice/ and longmemeval/")
    parser.add_argument(
        "--cache", type=Path, default=user_cache_path("harkback-bench"), help="for built stores"
    )


class Shelf:
    def __init__(self, data: Path, cache: Path) -> None:
        self.data, self.cache = data, cache
        cache.mkdir(parents=True, exist_ok=True)

    def store(self, turns: int, users: int = 1) -> Path:
        """A data folder with about this many turns in all, fully indexed."""
        folder = self.cache / f"{turns}-turns-{users}-users"
        report = folder.with_suffix(".json")
        if not report.exists():
            shutil.rmtree(folder, ignore_errors=True)
            report.write_text(json.dumps(_build(self._seed, folder, turns, users)))
        return folder

    @contextmanager
    def copy(self, turns: int, users: int = 1) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.cache) as folder:
            # Qdrant's files are sparse, and the graph's seal names a modification time.
            subprocess.run(["cp", "-a", self.store(turns, users), Path(folder, "data")], check=True)
            subprocess.run(["sync", "--file-system", folder], check=True)
            yield Path(folder, "data")

    def seed_folder(self) -> Path:
        """A data folder in which each recall set is a user, indexed by the real models."""
        if not (self.cache / "seed").exists():
            index_seed(self.data, self.cache / "seed")
        return self.cache / "seed"

    @cached_property
    def locomo(self) -> list[RecallSet]:
        return [read_recall_set(path) for path in find_recall_sets([self.data / "locomo"])]

    @cached_property
    def queries(self) -> list[str]:
        """All different, in a fixed random order."""
        queries = sorted({question.query for each in labelled_sets(self.data) for question in each.questions})
        return random.Random(0).sample(queries, len(queries))

    @cached_property
    def _seed(self) -> Seed:
        return index_seed(self.data, self.cache / "seed")


def _build(seed: Seed, folder: Path, turns: int, users: int) -> dict[str, float]:
    """Returns the seconds that each step took. The two projections are built by the service's own rebuild."""
    seconds = {}
    with closing(Service(load_settings(flags={"data": folder}))) as service:
        for name, step in {
            "journal": lambda: _fill(service, seed, turns, users),
            "vectors": service.spaces.active.vectors.rebuild,
            "graph": service.graph.rebuild,
        }.items():
            started = time.perf_counter()
            step()
            seconds[name] = round(time.perf_counter() - started, 1)
    return seconds


def _fill(service: Service, seed: Seed, turns: int, users: int) -> None:
    """A lone user has the labelled calls once, as they are and on their dates, among ten years of filler."""
    chance = random.Random(0)
    lenders = [turn for call in (*seed.labelled, *seed.filler) for turn in call.turns]
    varier = Varier(lenders, service.spaces.active.embedder.width, chance)
    spellings = {}
    labelled = _first([(call, 0) for call in seed.labelled], turns // 2) if users == 1 else []
    pool = seed.filler if users == 1 else [*seed.labelled, *seed.filler]
    filler = ((call, edition) for edition in itertools.count(1) for call in pool)
    left = turns - sum(len(call.turns) for call, _ in labelled)
    for number in range(users):
        theirs = _first(filler, left // (users - number))
        left -= sum(len(call.turns) for call, _ in theirs)
        dated = [(call.turns[0].turn.said_at, call, 0) for call, _ in labelled]
        dated += [(_BEGINNING + place * _DECADE // len(theirs), *each) for place, each in enumerate(theirs)]
        with service.journal.write() as connection:
            writer = UserWriter(service, connection, user_name(number))
            for started_at, call, edition in sorted(dated, key=lambda each: each[0]):
                if edition:
                    spelling = spellings.get(edition) or spellings.setdefault(edition, new_spelling(chance))
                    call = replace(call, turns=[varier.vary(turn, spelling) for turn in call.turns])
                writer.add(call, f"{call.user}/{call.turns[0].turn.call_id}/{edition}", started_at, edition)
            writer.finish()


def _first(calls: Iterable[tuple[SeedCall, int]], turns: int) -> list[tuple[SeedCall, int]]:
    """Whole calls, until they hold this many turns."""
    taken = []
    for call, edition in calls:
        taken.append((call, edition))
        if (turns := turns - len(call.turns)) <= 0:
            break
    return taken
