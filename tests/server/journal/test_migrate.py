import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from harkback_server.embedded import embedded
from harkback_server.errors import SetupError
from harkback_server.journal.migrate import migrate
from harkback_server.journal.postgres import PostgresJournal
from harkback_server.journal.schema import metadata
from harkback_server.journal.sqlite import SqliteJournal


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_the_migrations_make_the_tables_that_the_code_uses(database, tmp_path, request):
    if database == "sqlite":
        journal = SqliteJournal(tmp_path / "journal.db")
    else:
        journal = PostgresJournal(request.getfixturevalue("postgres").new_database())
    with closing(journal):
        migrate(journal)
        with journal.read() as connection:
            assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_folder_is_refused_untouched(tmp_path):
    with closing(SqliteJournal(tmp_path / "journal.db")) as journal:
        migrate(journal)
    with closing(sqlite3.connect(tmp_path / "journal.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '99'")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SetupError, match="format 99"):
        embedded(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_journal_that_is_not_one_is_named(tmp_path):
    (tmp_path / "journal.db").write_text("not a database, and long enough to have a header " * 10)
    with pytest.raises(SetupError, match="restore a backup"):
        embedded(tmp_path)
