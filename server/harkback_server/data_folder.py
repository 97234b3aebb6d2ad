"""The data folder: private to its owner, and served by one process at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from harkback_server.errors import SetupError
from harkback_server.journal.database import Journal
from harkback_server.journal.migrate import migrate

JOURNAL_FILE = "journal.db"


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """Creates or upgrades it. A tool may do this beside a running service."""
    path = folder / JOURNAL_FILE
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its side files the same mode
    except OSError as error:
        raise SetupError(f"cannot use {folder} as the data folder: {error.strerror}") from None
    journal = Journal(path)
    try:
        migrate(journal)
        with suppress(PermissionError):  # a volume that another account owns
            folder.chmod(0o700)
        yield journal
    finally:
        journal.close()


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise SetupError(
            f"another Harkback is using the data folder {folder}. Stop it, or reach it with --server."
        ) from None
    try:
        yield
    finally:
        lock.release()


def storage_bytes(folder: Path) -> dict[str, int]:
    """Disk used, by the first part of each path: journal, vectors, graph and so on."""
    used: dict[str, int] = {}
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            part = path.relative_to(folder).parts[0].partition(".")[0]
            used[part] = used.get(part, 0) + path.stat().st_blocks * 512
    return used
