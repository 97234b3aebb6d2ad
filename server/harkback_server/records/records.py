"""Everything that the service does with records."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TypeVar
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from harkback_server.concurrency.sandbox import Sandbox
from harkback_server.errors import LimitReachedError, NotFoundError
from harkback_server.journal import records as stored
from harkback_server.journal.database import Journal
from harkback_server.journal.erasures import request_erasure
from harkback_server.journal.requests import is_repeat
from harkback_server.journal.users import DEFAULT_TIME_ZONE, ensure_user, find_user
from harkback_server.logs import describe_failure
from harkback_server.recall.tokens import count_tokens
from harkback_server.records.answer import Answer, write_answer
from harkback_server.records.batches import key_digest, read_batches
from harkback_server.records.collection import Collection, Written, fold
from harkback_server.records.copies import Copies
from harkback_server.records.description import describe
from harkback_server.records.hints import Hints
from harkback_server.records.query import Query, Result, run_query
from harkback_server.records.settings import RecordSettings
from harkback_server.records.sql_text import show_name
from harkback_server.records.stage import RecordStage
from harkback_server.records.writing import Put, key_field_for, number_repeats, store
from harkback_server.turns import User, UserName

log = logging.getLogger(__name__)

T = TypeVar("T")

_OWN_WORK_SECONDS = 120.0
_SMALL = 2000  # records; up to here a write waits until Recall's hint knows of it


class Records:
    """`folder` is for throwaway copies and is emptied. `on_write` gets a user's key and sequence number."""

    def __init__(
        self, journal: Journal, settings: RecordSettings, folder: Path, on_write: Callable[[int, int], None]
    ) -> None:
        self._journal = journal
        self._settings = settings
        self._folder = folder
        self._on_write = on_write
        self._copies = Copies(journal, folder, settings.load_memory_mib)
        self._hints = Hints(journal)
        self.stage = RecordStage(journal, self._copies, self._hints, settings.idle_seconds)
        self._own = Sandbox(processes=3)
        self._queries = Sandbox(settings.query_processes)

    def put(self, name: UserName, put: Put, seen: Counter[bytes] | None = None) -> Written:
        """The batches of one stream share `seen`."""
        limits = self._settings
        while True:
            with self._journal.read() as connection:
                key_field = key_field_for(put, _find(connection, name, put.collection))
            batches = self._run_own(
                read_batches, put.json, key_field, bool(put.key_field), limits.nesting, limits.request_records
            )
            with self._journal.write(name) as connection:
                held = _find(connection, name, put.collection)
                if key_field_for(put, held) != key_field:
                    continue  # another request made or dropped the collection meanwhile
                batches[0] = number_repeats(batches[0], Counter() if seen is None else seen)
                if is_repeat(connection, name, "PutRecords", put.request_id):
                    return Written(held or Collection(0, put.collection))
                user = ensure_user(connection, name)
                written = store(connection, user.key, put, batches, limits.collections)
                if written.removed:
                    request_erasure(connection, user.key)
            self._after_write(name, removed=written.removed > 0)
            return written

    def delete(
        self,
        name: UserName,
        collection: str,
        keys: Sequence[str],
        rowids: Sequence[int],
        request_id: str = "",
    ) -> int:
        with self._journal.write(name) as connection:
            user, held = find_user(connection, name), _find(connection, name, collection)
            if is_repeat(connection, name, "DeleteRecords", request_id) or not user or not held:
                return 0
            removed = stored.delete_records(connection, user.key, held, map(key_digest, keys), rowids)
            if not removed:
                return 0
            request_erasure(connection, user.key)
        self._after_write(name, removed=True)
        return removed

    def drop(self, name: UserName, collection: str, request_id: str = "") -> int:
        with self._journal.write(name) as connection:
            user, held = find_user(connection, name), _find(connection, name, collection)
            if is_repeat(connection, name, "DropCollection", request_id) or not user or not held:
                return 0
            stored.drop_collection(connection, user.key, held)
            request_erasure(connection, user.key)
        self._copies.discard(user.key)
        self._after_write(name, removed=True)
        return held.record_count

    def collections(self, name: UserName) -> list[Collection]:
        with self._journal.read() as connection:
            user = find_user(connection, name)
            return stored.list_collections(connection, user.key) if user else []

    def describe(self, name: UserName, collection: str, token_budget: int) -> str:
        """As full as the budget allows, but never less than the dialect and the tables' names."""
        with self._reading(name) as (folder, held, zone):
            if not held:
                return "This user has no records."
            chosen = [one for one in held if not collection or fold(one.name) == fold(collection)]
            if not chosen:
                names = ", ".join(show_name(one.name) for one in held)
                raise NotFoundError(f"there is none of that name. Collections: {names}", "collection")
            texts = self._run_own(describe, folder, chosen, f"{datetime.now(ZoneInfo(zone)):%A %Y-%m-%d}")
        fitting = (
            text for text in texts if len(text) <= 4 * token_budget and count_tokens(text) <= token_budget
        )
        return next(fitting, texts[-1])

    def query(self, name: UserName, sql: str, token_budget: int) -> Answer:
        try:
            result = self._query(name, sql)
        except RuntimeError:  # most likely a damaged copy
            if user := self._user_with_records(name):
                self._copies.discard(user.key)
            result = self._query(name, sql)
        return write_answer(result, token_budget)

    def hint(self, user: User, question: str) -> str:
        """A line for Recall's context, or "". It costs nothing for a user who has never had records."""
        return self._hints.hint(user, question)

    def stop(self) -> None:
        """Ends the child processes. Closing `stage` then deletes the copies."""
        self._own.close()
        self._queries.close()
        self._copies.stop()

    def _query(self, name: UserName, sql: str) -> Result:
        seconds, memory_mib = self._settings.query_seconds, self._settings.query_memory_mib
        with self._reading(name) as (folder, held, zone):
            query = Query(sql, self._settings.query_rows, seconds, zone)
            try:
                return self._queries.run(
                    run_query, folder, held, query, seconds=seconds, memory_mib=memory_mib
                )
            except LimitReachedError as error:
                advice = "Filter or aggregate sooner, and check that each join and recursion ends"
                raise LimitReachedError(f"{error.message}. {advice}", "sql") from None

    @contextmanager
    def _reading(self, name: UserName) -> Iterator[tuple[Path, list[Collection], str]]:
        """The folder of the user's copy, its collections, and the user's time zone."""
        if user := self._user_with_records(name):
            with self._copies.reading(user.key) as (folder, held):
                yield folder, held, user.time_zone
        else:
            yield self._folder, [], DEFAULT_TIME_ZONE

    def _run_own(self, function: Callable[..., T], *args: object) -> T:
        """Our own work on a user's data, which would hold up the server's threads if it ran here."""
        return self._own.run(
            function, *args, seconds=_OWN_WORK_SECONDS, memory_mib=self._settings.load_memory_mib
        )

    def _user_with_records(self, name: UserName) -> User | None:
        with self._journal.read() as connection:
            user = find_user(connection, name)
        return user if user and user.records_seq else None

    def _after_write(self, name: UserName, removed: bool) -> None:
        if (user := self._user_with_records(name)) is None:
            return
        self._hints.discard(user.key)
        try:
            if removed and self._copies.holds(user.key):
                self._copies.catch_up(user.key)
            if sum(held.record_count for held in self.collections(name)) <= _SMALL:
                self._copies.renew_phrases(user.key)
        except Exception as error:  # the write stands, the copy is gone, and the stage tries again
            log.error("a copy of records could not be loaded", extra=describe_failure(error))
        self._on_write(user.key, user.seq)


def _find(connection: Connection, name: UserName, collection: str) -> Collection | None:
    user = find_user(connection, name)
    return stored.find_collection(connection, user.key, collection) if user else None
