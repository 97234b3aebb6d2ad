"""Harkback over gRPC beside mem0, MemPalace and plain Qdrant: the same turns, questions, embedder and cores.

python -m bench.peers FOLDER [--chart docs/images/peers.png]

FOLDER holds recall sets. Each peer is installed into an environment of its own, which is kept in the cache.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from statistics import fmean

from huggingface_hub import hf_hub_download
from platformdirs import user_cache_path

from bench.measuring import children, disk_megabytes, megabytes, print_table, spread, status_megabytes
from bench.peers.chart import draw
from bench.peers.score import Score
from harkback import Turn
from harkback_server.evaluation import measures
from harkback_server.evaluation.asking import Options, ask
from harkback_server.evaluation.loading import load
from harkback_server.evaluation.recall_set import RecallSet, find_recall_sets, read_recall_set
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.recall.tokens import count_tokens
from tests.servers import Server


@dataclass(frozen=True)
class Peer:
    title: str
    driver: str  # a class in contestant.py
    packages: tuple[str, ...]
    needs_spacy_model: bool = False


PEERS = (
    Peer("mem0 2.2.1 with BM25", "Mem0", ("mem0ai[nlp]==2.2.1", "fastembed==0.10.1"), needs_spacy_model=True),
    Peer("MemPalace 3.11.0", "MemPalace", ("mempalace==3.11.0",)),
    Peer("Qdrant alone", "Qdrant", ("qdrant-edge-py==0.9.0",)),
)
_FOR_THE_EMBEDDER = ("numpy", "onnxruntime==1.32.0", "tokenizers>=0.23,<0.24")


def environment(peer: Peer, cache: Path) -> Path:
    """Its Python. spaCy's model is not on PyPI, so a peer that needs it is lent the one installed here."""
    folder = cache / f"peer-{peer.driver.lower()}"
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *peer.packages, *_FOR_THE_EMBEDDER], check=True)
        if peer.needs_spacy_model:
            [packages] = folder.glob("lib/*/site-packages")
            for path in Path(str(distribution("en_core_web_sm").locate_file(""))).glob("en_core_web_sm*"):
                (packages / path.name).symlink_to(path)
        ready.touch()
    return python


def run_peer(peer: Peer, python: Path, sets: list[RecallSet], scratch: Path) -> Score:
    model, folder = EmbeddingSettings(), scratch / peer.driver
    folder.mkdir()
    asked = [(each.user, question) for each in sets for question in each.questions if question.evidence]
    job = {
        "model": [hf_hub_download(model.model, name) for name in ("tokenizer.json", model.file)],
        "folder": str(folder),
        # Peers have no field for the speaker, and the questions name them.
        "calls": [
            (each.user, [(turn.id, f"{turn.speaker or turn.role}: {turn.text}") for turn in call.turns])
            for each in sets
            for call in each.calls
        ],
        "questions": [(user, question.query) for user, question in asked],
    }
    job_file, result_file = scratch / "job.json", scratch / "result.json"
    job_file.write_text(json.dumps(job))
    command = [python, "-I", Path(__file__).with_name("contestant.py"), peer.driver, job_file, result_file]
    subprocess.run(command, check=True, env={"HOME": str(scratch), "OPENBLAS_NUM_THREADS": "1"})
    result = json.loads(result_file.read_text())
    recall = fmean(
        measures.recall([id for id, _ in found], question.evidence)
        for found, (_, question) in zip(result["found"], asked, strict=True)
    )
    return Score(
        peer.title,
        recall=recall,
        in_context=recall,  # a peer's context is its ten results
        tokens=fmean(count_tokens("\n".join(text for _, text in found)) for found in result["found"]),
        milliseconds=result["milliseconds"],
        turns_a_second=_turn_count(sets) / result["ingest_seconds"],
        megabytes=status_megabytes(result["status"], "VmRSS"),
        disk_megabytes=disk_megabytes(folder),
    )


def run_harkback(sets: list[RecallSet], scratch: Path) -> Score:
    with Server(scratch / "harkback").start() as server, server.client(timeout=3600) as client:
        client.remember(
            "warm-up", "1", [Turn(f"Turn {n} loads the models in each worker.") for n in range(256)]
        )
        client.flush()
        started = time.perf_counter()
        users = [load(client, each) for each in sets]
        client.flush()
        seconds = time.perf_counter() - started
        outcomes = [
            outcome
            for user, each in zip(users, sets, strict=True)
            for outcome in ask(client, user, each, Options())
            if outcome.answerable
        ]
        memory = megabytes([server.process.pid, *children(server.process.pid)])
    return Score(
        "Harkback, over gRPC",
        recall=fmean(outcome.recall for outcome in outcomes),
        in_context=fmean(outcome.in_context for outcome in outcomes),
        tokens=fmean(outcome.tokens for outcome in outcomes),
        milliseconds=[outcome.milliseconds for outcome in outcomes],
        turns_a_second=_turn_count(sets) / seconds,
        megabytes=memory,
        disk_megabytes=disk_megabytes(server.data),
    )


def _turn_count(sets: list[RecallSet]) -> int:
    return sum(len(call.turns) for each in sets for call in each.calls)


def _row(score: Score) -> list[str]:
    recalls = (score.recall, score.in_context)
    sizes = (score.turns_a_second, score.megabytes, score.disk_megabytes)
    quality = [score.title, *(f"{each:.3f}" for each in recalls), f"{score.tokens:.0f}"]
    return [*quality, spread(score.milliseconds), *(f"{each:,.0f}" for each in sizes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, default=user_cache_path("harkback-bench"))
    parser.add_argument("--chart", type=Path, help="an .svg or .png file to draw")
    options = parser.parse_args()
    sets = [read_recall_set(path) for path in find_recall_sets(options.sets)]
    pythons = {peer: environment(peer, options.cache) for peer in PEERS}
    with tempfile.TemporaryDirectory() as scratch:
        scores = [run_harkback(sets, Path(scratch))]
        scores += [run_peer(peer, python, sets, Path(scratch)) for peer, python in pythons.items()]
    header = [
        "",
        "recall@10",
        "in context",
        "tokens",
        "p50 / p95, ms",
        "turns a second",
        "memory, MB",
        "disk, MB",
    ]
    print_table(header, map(_row, scores))
    if options.chart:
        draw(scores, options.chart)


if __name__ == "__main__":
    main()
