"""Coverage-guided fuzzing of the parsers that we wrote.

pip install atheris
python -m bench.fuzz [TARGET...] --seconds 600 [--jobs 2]

Seconds are of processor time, so a busy machine gives the same result, later.
A target fails on a hang, on too much memory, or on any exception but its documented refusal. The input
and the log are then kept, and `python -m bench.fuzz TARGET --replay FILE` runs that input again.
"""

import argparse
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.fuzz_seeds import SEEDS
from bench.fuzz_targets import TARGETS

_LONGEST_INPUT = 8192  # bytes
_HANG_SECONDS = 10
_MEMORY_MIB = 2048

_VALUE = re.compile(rb'"[^"]*"|-?\d+(?:\.\d+)?|true|false|null|\[[^\[\]]*\]|\{[^{}]*\}')
_ODD_VALUES = [
    *b'null true [] [[]] [null] {} "" "\\ud800" "\\u0000" 0 -1 13 31 60 9999 1e18 1e999 1e-999 NaN'.split(),
    *(b"9" * digits for digits in (10, 19, 400, 5000)),
    b'"0001-01-01T00:00:00+14:00"',
    b'"9999-12-31T23:59:59-12:00"',
    *(text.encode() for text in ("²", "٣", "½", "İ", "ß")),
]


@dataclass(frozen=True)
class Outcome:
    target: str
    executions: int
    cpu_seconds: float
    failure: str


def fuzz(target: str, seconds: int, findings: Path) -> Outcome:
    """In a process of its own, since libFuzzer never returns."""
    log = findings / f"{target}.log"
    with tempfile.TemporaryDirectory() as scratch, log.open("wb") as output:
        corpus, dictionary = _write_seeds(target, Path(scratch))
        flags = {
            "max_len": _LONGEST_INPUT,
            "timeout": 86_400,  # it goes by the wall clock, so `drive` keeps its own
            "rss_limit_mb": _MEMORY_MIB,
            "len_control": 100,  # short inputs first; a mutator of our own would turn that off
            "mutate_depth": 2,
            "dict": dictionary,
            "artifact_prefix": findings / f"{target}-",
            "print_final_stats": 1,
        }
        arguments = [str(corpus), *(f"-{name}={value}" for name, value in flags.items())]
        child = subprocess.Popen(
            [sys.executable, "-c", f"import bench.fuzz; bench.fuzz.drive({target!r}, {seconds})", *arguments],
            stdout=output,
            stderr=output,
            env=os.environ | {"TMPDIR": scratch, "OPENBLAS_NUM_THREADS": "1"},
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
    counts = re.findall(rb"number_of_executed_units: (\d+)", log.read_bytes())
    failure = f"FAILED, see {log}" if child.returncode else ""
    return Outcome(target, int(counts[-1]) if counts else 0, usage.ru_utime + usage.ru_stime, failure)


def drive(target: str, seconds: int) -> None:
    import atheris

    with atheris.instrument_imports(include=["harkback_server", "harkback_graph"]):
        check = TARGETS[target]()

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        return (_swap_a_value(data, random.Random(seed)) or atheris.Mutate(data, longest))[:longest]

    ends = time.process_time() + seconds

    def timed_check(data: bytes) -> None:
        if time.process_time() > ends:
            signal.raise_signal(signal.SIGUSR1)  # libFuzzer's request to stop and report
        signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
        check(data)

    signal.signal(signal.SIGPROF, _report_hang)
    atheris.Setup(sys.argv, timed_check, custom_mutator=mutate)
    atheris.Fuzz()


def _report_hang(*_: object) -> None:
    raise SystemError(f"one input took over {_HANG_SECONDS} s")


def _swap_a_value(data: bytes, chance: random.Random) -> bytes | None:
    """Half of the time. Changing single bytes seldom gives JSON that is still valid, or an extreme number."""
    found = _VALUE.search(data, chance.randrange(len(data) + 1)) if chance.random() < 0.5 else None
    return found and data[: found.start()] + chance.choice(_ODD_VALUES) + data[found.end() :]


def _write_seeds(target: str, folder: Path) -> tuple[Path, Path]:
    """The seeds' words make a dictionary, as a lookup in a set shows the fuzzer nothing to aim for."""
    corpus, dictionary = folder / "corpus", folder / "dictionary"
    corpus.mkdir()
    for place, seed in enumerate(SEEDS[target]):
        (corpus / str(place)).write_bytes(seed.encode())
    words = sorted(set(re.findall(r"\w{1,40} ?", " ".join(SEEDS[target]), re.ASCII)))
    dictionary.write_text("".join(f'"{word}"\n' for word in words))
    return corpus, dictionary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets to run side by side")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run this one input, without fuzzing")
    options = parser.parse_args()
    targets = options.targets or list(TARGETS)
    if unknown := set(targets) - TARGETS.keys():
        parser.error(f"there is no target {min(unknown)}; choose from {', '.join(TARGETS)}")
    if options.seconds < 1 or options.jobs < 1:
        parser.error("--seconds and --jobs must be at least 1")
    if options.replay:
        for target in targets:
            TARGETS[target]()(options.replay.read_bytes())
        return

    findings = Path(tempfile.mkdtemp(prefix="harkback-fuzz-"))
    failed = False
    print(f"{'target':16}{'executions':>12}{'CPU s':>8}")
    with ThreadPoolExecutor(options.jobs) as threads:
        for done in threads.map(lambda target: fuzz(target, options.seconds, findings), targets):
            print(f"{done.target:16}{done.executions:12,}{done.cpu_seconds:8.1f}  {done.failure}", flush=True)
            failed |= bool(done.failure)
    sys.exit(failed)


if __name__ == "__main__":
    main()
