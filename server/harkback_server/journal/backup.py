"""A backup is a copy of the journal. Everything else is built from it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from harkback_server.errors import SetupError
from harkback_server.journal.migrate import FORMAT_VERSION, newer_format


def back_up(journal: Path, backup: Path) -> None:
    """As of one moment, while the service goes on writing. Deleted bytes are not copied."""
    if not journal.is_file():
        raise SetupError(f"{journal.parent} holds no journal")
    with _new_file(backup) as partial, _reading(journal) as connection:
        connection.execute("VACUUM INTO ?", [str(partial)])


def restore(backup: Path, journal: Path) -> None:
    journal.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(journal.parent.iterdir()):
        raise SetupError(f"{journal.parent} is not empty; restore into a new folder")
    journal.parent.chmod(0o700)
    with _new_file(journal) as partial:
        shutil.copyfile(backup, partial)
        if damage := damage_in(partial):
            raise SetupError(f"{backup} is not a sound backup: {damage}")


def damage_in(journal: Path) -> str:
    """Empty if there is none. Use it only in a process that has no journal open."""
    try:
        with _reading(journal) as connection:
            [(version,)] = connection.execute("SELECT version_num FROM alembic_version")
            [(verdict,)] = connection.execute("PRAGMA integrity_check(1)")
    except SetupError as error:
        return str(error.__cause__)
    if int(version) > FORMAT_VERSION:
        return newer_format(int(version))
    return "" if verdict == "ok" else str(verdict)


@contextmanager
def _reading(path: Path) -> Iterator[apsw.Connection]:
    try:
        with closing(apsw.Connection(str(path))) as connection:
            connection.set_busy_timeout(60_000)
            yield connection
    except apsw.Error as error:
        raise SetupError(f"cannot copy {path}: {error}") from error


@contextmanager
def _new_file(path: Path) -> Iterator[Path]:
    """Private to its owner, and under its name only once it is whole."""
    if path.exists():
        raise SetupError(f"{path} exists; choose another name")
    if not path.parent.is_dir():
        raise SetupError(f"there is no folder {path.parent}")
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        yield Path(name)
        os.fsync(descriptor)
        Path(name).rename(path)
    finally:
        os.close(descriptor)
        Path(name).unlink(missing_ok=True)
