"""The data folder: private to its owner, and served by one process at a time."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from harkback_server.errors import SetupError
from harkback_server.journal.database import Journal
from harkback_server.journal.migrate import migrate
from harkback_server.journal.postgres import PostgresJournal
from harkback_server.journal.sqlite import SqliteJournal
from harkback_server.journal.state import read_state, write_state
from harkback_server.settings import Settings

JOURNAL_FILE = "journal.db"
_NODE_FILE = "node"
_STORES = ("vectors", "graph", "records")


@contextmanager
def open_journal(settings: Settings) -> Iterator[Journal]:
    """Creates or upgrades it. A tool may do this beside a running service."""
    folder, url = settings.data, settings.journal_url.get_secret_value()
    path = folder / JOURNAL_FILE
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (folder / _NODE_FILE).exists() and not path.exists():
            _take_over(folder)
        if not url and not path.exists():
            path.touch(mode=0o600)  # SQLite gives its side files the same mode
    except OSError as error:
        raise SetupError(f"cannot use {folder} as the data folder: {error.strerror}") from None
    if url and path.exists():
        raise SetupError(
            f"{folder} has a journal of its own, which `journal_url` would leave unused; use another folder"
        )
    with closing(PostgresJournal(url) if url else SqliteJournal(path)) as journal:
        migrate(journal)
        yield journal


def _take_over(folder: Path) -> None:
    """It may be a folder that someone uses for other things too, and those are left as they are."""
    if theirs := [store for store in _STORES if (folder / store).exists()]:
        raise SetupError(
            f"{folder} is not Harkback's, and has a `{theirs[0]}` of its own; use another folder"
        )
    if not any(folder.iterdir()):
        with suppress(PermissionError):  # a volume that another account owns
            folder.chmod(0o700)
    (folder / _NODE_FILE).touch(mode=0o600)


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


def join_journal(folder: Path, journal: Journal) -> str:
    """Returns the node's id, under which the journal records what is true of this folder's own stores.

    If the journal does not know the id, the stores were built from another journal, whose user keys
    mean other people. They are thrown away.
    """
    path = folder / _NODE_FILE
    node = path.read_text() if path.exists() else ""
    with journal.read() as connection:
        is_known = bool(node) and read_state(connection, f"node:{node}") is not None
    for store in _STORES:
        if not is_known and (folder / store).exists():
            shutil.rmtree(folder / store)
        (folder / store).mkdir(mode=0o700, exist_ok=True)
    if not is_known:
        path.write_text(node := uuid.uuid4().hex[:12])
        with journal.write() as connection:
            write_state(connection, f"node:{node}", "")
    return node


def storage_bytes(folder: Path) -> dict[str, int]:
    """Disk used, by the first part of each path: journal, vectors, graph and so on."""
    used: dict[str, int] = {}
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            part = path.relative_to(folder).parts[0].partition(".")[0]
            used[part] = used.get(part, 0) + path.stat().st_blocks * 512
    return used
