"""Brings a journal to this release's format."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DatabaseError

from harkback_server.errors import SetupError
from harkback_server.journal.database import Journal

FORMAT_VERSION = 1  # the latest revision in `migrations/versions`; it stands for the whole data folder

_alembic_in_use = threading.Lock()  # it keeps its context in globals


def migrate(journal: Journal) -> None:
    try:
        with journal.read() as connection:
            version = _version(connection)
    except DatabaseError:
        raise SetupError("the journal is damaged, or is not Harkback's; restore a backup") from None
    if version > FORMAT_VERSION:
        raise SetupError(f"the journal was left as it is: {newer_format(version)}")
    if version < FORMAT_VERSION:
        from alembic import command  # slow to import, and seldom needed
        from alembic.config import Config

        with _alembic_in_use, journal.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option(
                "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
            )
            command.upgrade(config, str(FORMAT_VERSION))


def newer_format(version: int) -> str:
    return f"it has format {version}, and this release reads up to {FORMAT_VERSION}; upgrade Harkback"


def _version(connection: Connection) -> int:
    if not inspect(connection).has_table("alembic_version"):
        return 0
    return int(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one())
