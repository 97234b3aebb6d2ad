import json
import os
from itertools import count

import pytest

from harkback_server.data_folder import open_journal
from harkback_server.journal.users import find_user
from harkback_server.records.records import Records
from harkback_server.records.settings import RecordSettings
from harkback_server.records.writing import Put
from harkback_server.settings import load_settings
from harkback_server.turns import UserName

_user_ids = count()


class Owner:
    """One new user's side of `Records`."""

    def __init__(self, records, journal):
        self.records, self.journal = records, journal
        self.name = UserName("default", f"user-{next(_user_ids)}")

    @property
    def user(self):
        with self.journal.read() as connection:
            return find_user(connection, self.name)

    def put(self, given, collection="t", **options):
        text = given if isinstance(given, str) else json.dumps(given)
        return self.records.put(self.name, Put(collection, text.encode(), **options))

    def delete(self, keys=(), rowids=(), collection="t"):
        return self.records.delete(self.name, collection, keys, rowids)

    def ask(self, sql, budget=500):
        return self.records.query(self.name, sql, budget)

    def rows(self, sql):
        return self.ask(sql).result.rows

    def value(self, sql):
        [[value]] = self.rows(sql)
        return value

    def describe(self, collection="", budget=700):
        return self.records.describe(self.name, collection, budget)

    def hint(self, question):
        return self.records.hint(self.user, question)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("records")


@pytest.fixture(scope="module")
def record_journal(folder, request):
    flags = {"data": folder}
    if os.environ.get("HARKBACK_TEST_POSTGRES"):
        flags["journal_url"] = request.getfixturevalue("postgres").new_database()
    with open_journal(load_settings(flags=flags)) as journal:
        yield journal


@pytest.fixture(scope="module")
def open_records(record_journal, folder):
    """Each is another node over the same journal."""
    opened = []

    def open_records(copies="copies", **settings):
        opened.append(Records(record_journal, RecordSettings(**settings), folder / copies, lambda *_: None))
        return opened[-1]

    yield open_records
    for records in opened:
        records.stop()
        records.stage.close()


@pytest.fixture(scope="module")
def new_owner(open_records, record_journal):
    # Generous, so that a busy machine cannot fail a test that is not about time.
    shared = open_records(query_seconds=60)
    return lambda records=shared: Owner(records, record_journal)


@pytest.fixture
def owner(new_owner):
    return new_owner()
