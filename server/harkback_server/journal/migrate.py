"""Brings a journal to this release's format."""

import pkgutil
from importlib import import_module
from pathlib import Path

from harkback_server.journal.database import Journal
from harkback_server.journal.schema import metadata

FORMAT_VERSION = 1


def newer_format(version: str) -> str:
    return f"it has format {version}, and this release reads up to {FORMAT_VERSION}; upgrade Harkback"


def migrate(journal: Journal) -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    with journal.write() as connection:
        metadata.create_all(connection)
        connection.exec_driver_sql("CREATE TABLE IF NOT EXISTS alembic_version AS SELECT '1' AS version_num")
