"""Brings a journal to this release's format."""

import pkgutil
from importlib import import_module
from pathlib import Path

from harkback_server.journal.database import Journal
from harkback_server.journal.schema import metadata


def migrate(journal: Journal) -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    with journal.write() as connection:
        metadata.create_all(connection)
