"""Clocks, memory and tables for the benchmarks. Linux only."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from harkback_server.data_folder import storage_bytes

MB = 1e6

Row = tuple[str, str]  # a measure and its result


def milliseconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return 1000 * (time.perf_counter() - started)


def spread(times: Sequence[float], percentiles: Sequence[int] = (50, 95)) -> str:
    return " / ".join(figure(value) for value in np.percentile(times, percentiles))


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}"


def status_megabytes(status: str, field: str) -> float:
    """From the text of /proc/PID/status. `VmRSS` counts mapped files, and `RssAnon` does not."""
    return (
        int(dict(line.split(":", 1) for line in status.splitlines()).get(field, "0 kB").split()[0])
        * 1024
        / MB
    )


def megabytes(pids: Iterable[int], field: str = "VmRSS") -> float:
    return sum(status_megabytes(_read_if_alive(Path(f"/proc/{pid}/status")), field) for pid in pids)


def _read_if_alive(path: Path) -> str:
    try:
        return path.read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def children(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in _read_if_alive(each).split()]


def cpu_seconds(pids: Iterable[int]) -> float:
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(each[11]) + int(each[12]) for each in fields) / 100  # user and system time, in ticks


def disk_megabytes(folder: Path) -> float:
    return sum(storage_bytes(folder).values()) / MB


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is measured."""
    print("|", " | ".join(header), "|\n|" + " --- |" * len(header), flush=True)
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
