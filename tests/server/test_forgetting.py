import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from harkback import HarkbackError, Turn
from harkback_server.embedded import embedded
from harkback_server.journal.calls import store_turns
from harkback_server.journal.migrate import migrate
from harkback_server.journal.sqlite import SqliteJournal
from harkback_server.journal.turns import count_turns
from harkback_server.journal.users import delete_user, ensure_user
from harkback_server.turns import Turn as StoredTurn
from harkback_server.turns import UserName
from tests.cluster import free_port
from tests.servers import files_holding

MAY = datetime(2022, 5, 1, tzinfo=UTC)
JUNE = datetime(2022, 6, 1, tzinfo=UTC)


def tell(client, user):
    secret = Turn("I take zopralimab, which Dr Quillfeather prescribed.", id="secret", said_at=MAY)
    client.remember(user, "private-call", [secret, Turn("My sister Maeve drove me there.", said_at=MAY)])
    client.remember(user, "plain", Turn("My sister Maeve lives in Cork.", id="kept", said_at=JUNE))
    client.flush(user)
    assert "zopralimab" in everything_readable(client, user)


def everything_readable(client, user):
    reads = [
        client.recall(user, "what medicine did the doctor prescribe", min_confidence=0, explain=True),
        client.brief(user),
        *client.list_turns(user),
        *client.list_mentions(user),
        *client.list_facts(user),
        *client.list_episodes(user),
    ]
    return " ".join(map(str, reads)).lower()


def doctor(client, user):
    return next(mention.entity_id for mention in client.list_mentions(user) if "Quillfeather" in mention.text)


TARGETS = {
    "turns": lambda client, user: {"call_id": "private-call", "turn_ids": ["secret", "unknown"]},
    "call": lambda client, user: {"call_id": "private-call", "whole_call": True},
    "span": lambda client, user: {"since": MAY, "until": JUNE},
    "entity": lambda client, user: {"entity_id": doctor(client, user)},
}


@pytest.mark.parametrize("target", TARGETS)
def test_what_is_forgotten_leaves_every_read_at_once_and_the_rest_stays(client, user, target):
    tell(client, user)
    chosen = TARGETS[target](client, user)
    rehearsal = client.forget(user, dry_run=True, **chosen)
    assert "secret" in [source.turn_id for source in rehearsal.turns]
    assert "zopralimab" in everything_readable(client, user)

    assert client.forget(user, **chosen) == rehearsal
    left = everything_readable(client, user)
    assert "zopralimab" not in left
    assert "quillfeather" not in left
    assert "Cork" in client.recall(user, "where does my sister live").context
    assert "Maeve" in " ".join(mention.text for mention in client.list_mentions(user))


def test_forgetting_an_unknown_entity_says_so(client, user):
    client.remember(user, "c", "hello")
    with pytest.raises(HarkbackError, match="no entity"):
        client.forget(user, entity_id="12345")


def test_a_user_deleted_while_being_indexed_never_comes_back_and_the_id_is_free(client, user):
    client.remember(user, "c", [f"Dr Quillfeather gave me zopralimab on visit {n}." for n in range(300)])
    client.end_call(user, "c")
    assert client.delete_user(user).turn_count == 300
    client.remember(user, "c", "I keep bees.")
    client.flush()
    left = everything_readable(client, user)
    assert "bees" in left
    assert "zopralimab" not in left


def test_after_a_flush_no_file_holds_the_words(tmp_path):
    with embedded(tmp_path) as client:
        for user in ("forgetful", "leaver-8841"):
            tell(client, user)
        assert files_holding(tmp_path, "zopralimab")
        client.forget("forgetful", call_id="private-call", whole_call=True)
        client.delete_user("leaver-8841")
        client.flush("forgetful")
        assert files_holding(tmp_path, "zopralimab", "quillfeather", "private-call", "leaver-8841") == []
        assert "Cork" in client.recall("forgetful", "where does my sister live").context


def test_the_clock_purges_and_applies_the_retention_period_without_a_flush(tmp_path):
    with embedded(tmp_path, erasure={"within_minutes": 0.02, "retention_days": 30}) as client:
        now = datetime.now(UTC)
        client.remember("ann", "old", Turn("I take zopralimab.", said_at=now - timedelta(days=31)))
        client.remember("ann", "new", Turn("I keep bees.", said_at=now - timedelta(days=29)))
        while files_holding(tmp_path, "zopralimab"):
            time.sleep(0.5)
        assert [turn.text for turn in client.list_turns("ann")] == ["I keep bees."]


def test_rows_that_sqlite_moved_between_pages_leave_no_copy(tmp_path):
    journal, chance = SqliteJournal(tmp_path / "journal.db"), random.Random(4)
    migrate(journal)
    gone = []
    for round_ in range(12):
        with journal.write() as connection:
            users = [ensure_user(connection, UserName("t", f"u{round_ * 4 + n}")) for n in range(8)]
            for number in range(200):
                user = chance.choice(users)
                mark = f"<{user.name.id}>"
                turn = StoredTurn("c", f"{mark}{chance.random()}", mark * chance.randrange(1, 60), number)
                store_turns(connection, user.key, "c", [turn])
            for user in users[:2]:
                delete_user(connection, user.key)
                gone.append(f"<{user.name.id}>")
    journal.scrub()
    assert files_holding(tmp_path, *gone) == []
    assert files_holding(tmp_path, "<u47>")
    journal.close()


def test_a_scrub_waits_for_an_old_read_lets_writes_through_and_gives_the_space_back(tmp_path):
    journal = SqliteJournal(tmp_path / "journal.db")
    migrate(journal)

    def remember(user_id, text):
        with journal.write() as connection:
            key = ensure_user(connection, UserName("t", user_id)).key
            store_turns(connection, key, "c", [StoredTurn("c", str(n), text, n) for n in range(500)])
        return key

    doomed = remember("ann", "zopralimab " * 1000)
    with ThreadPoolExecutor() as threads:
        with journal.read() as old_read:
            assert count_turns(old_read, doomed) == 500
            with journal.write() as connection:
                delete_user(connection, doomed)
            scrubbing = threads.submit(journal.scrub)
            time.sleep(0.3)
            remember("bea", "I keep bees.")
            assert not scrubbing.done()
        scrubbing.result()

    assert files_holding(tmp_path, "zopralimab") == []
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1_000_000
    journal.close()


def test_a_store_that_is_down_does_not_keep_the_words_in_the_others(tmp_path):
    down = {"url": f"http://127.0.0.1:{free_port()}"}
    with embedded(tmp_path, vectors=down, erasure={"within_minutes": 0.01}) as client:
        client.remember("ann", "c", "I take zopralimab.")
        client.delete_user("ann")
        while files_holding(tmp_path, "zopralimab") or "erasing is held up" not in str(client.status()):
            time.sleep(0.5)
        assert list(client.list_users()) == []
