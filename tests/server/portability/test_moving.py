import io
import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback import HarkbackError, Turn
from harkback_server.embedded import embedded
from harkback_server.journal.users import list_users
from harkback_server.turns import STAGING_TENANT

THEN = datetime(2021, 3, 12, 9, 30, 0, 123456, tzinfo=UTC)
NOW = datetime(2024, 1, 1, tzinfo=UTC)
PLAID = {
    "added": [{"transaction_id": "a", "account_id": "x", "amount": 1.1, "pending": False}],
    "modified": [],
    "removed": [],
}


def exported(client, user):
    return b"".join(client.export_user(user))


def everything(client, user):
    client.flush(user)
    return [
        *client.list_turns(user),
        *client.list_calls(user),
        *client.list_mentions(user),
        *client.list_facts(user),
        *client.list_episodes(user),
        *client.list_collections(user),
        *client.find_entities(user, "the boss"),
        client.query_records(user, "select * from twice"),
        client.describe_records(user),
        client.recall(user, "where do I live", now=NOW).context,
    ]


@pytest.fixture(scope="module")
def original(client):
    user = "exported"
    first = [
        Turn(text, said_at=THEN) for text in ("I live in Leeds.", "Priya Nair runs my team.", "Forget this.")
    ]
    ids = client.remember(user, "c1", first, time_zone="Pacific/Auckland").turn_ids
    client.forget(user, call_id="c1", turn_ids=ids[2:])
    client.end_call(user, "c1")
    client.remember(
        user, "open", Turn("I drive a Corolla.\n🙂", "user", "Ann", THEN, "t", ["a"], {"k": "v"}, 2, True)
    )
    client.add_note(user, "Prefers mornings.", said_at=THEN)
    client.flush(user)
    leeds = next(fact for fact in client.list_facts(user) if "Leeds" in fact.text)
    client.correct_fact(user, leeds.id, "Lives in Otley.")
    priya = next(mention for mention in client.list_mentions(user) if "Priya" in mention.text)
    client.add_alias(user, priya.entity_id, "the boss")
    client.put_records(
        user, "twice", '[{"n": 12345678901234567890,\n "x": 0.10}, {"y": 1}, {"y": 1}]', notes="why"
    )
    client.put_records(user, "bank", json.dumps(PLAID))
    client.flush(user)
    return user


def test_an_imported_user_answers_as_the_original_does(client, original, user):
    assert client.import_user(io.BytesIO(exported(client, original)), user_id=user).turn_count == 5
    assert everything(client, user) == everything(client, original)
    client.remember(user, "later", "We moved to Cork.")
    client.flush(user)
    assert "Cork" in client.recall(user, "where do I live").memories[0].text


def test_an_export_holds_nothing_forgotten_and_is_json_lines(client, original):
    lines = [json.loads(line) for line in exported(client, original).splitlines()]
    assert (lines[0]["type"], lines[-1]) == ("user", {"type": "end"})
    assert "Forget this" not in str(lines)


def test_a_windows_copy_imports_and_an_existing_user_is_left_alone(client, original, user):
    saved = b"\xef\xbb\xbf" + exported(client, original).replace(b"\n", b"\r\n\r\n")
    assert client.import_user(io.BytesIO(saved), user_id=user).turn_count == 5
    with pytest.raises(HarkbackError, match="that user exists"):
        client.import_user(io.BytesIO(saved))


def test_a_fact_dated_past_any_calendar_is_refused(client, original, user):
    changed, count = re.subn(rb'"true_at":\d+', b'"true_at":9000000000000000000', exported(client, original))
    assert count
    with pytest.raises(HarkbackError, match="true_at"):
        client.import_user(io.BytesIO(changed), user_id=user)


@settings(max_examples=15)
@given(st.floats(0, 0.99))
def test_a_file_cut_anywhere_leaves_nothing_behind(client, running, original, user, share):
    whole = exported(client, original)
    with pytest.raises(HarkbackError, match=r"line|start|cut short"):
        client.import_user(io.BytesIO(whole[: int(len(whole) * share)]), user_id=user)
    assert list(client.list_turns(user)) == []
    with running.service.journal.read() as connection:
        assert list_users(connection, STAGING_TENANT) == []


def test_a_backup_of_a_running_service_restores_to_the_same_answers(client, running, cli, original, tmp_path):
    if running.service.journal.is_shared:
        pytest.skip("PostgreSQL has its own backup")
    expected = everything(client, original)
    assert cli("backup", tmp_path / "copy.db", "--data", running.service.settings.data).returncode == 0
    assert "exists" in cli("backup", tmp_path / "copy.db", "--data", running.service.settings.data).stderr
    assert cli("restore", tmp_path / "copy.db", "--data", tmp_path / "new").returncode == 0
    assert "not empty" in cli("restore", tmp_path / "copy.db", "--data", tmp_path / "new").stderr
    with embedded(tmp_path / "new") as restored:
        assert everything(restored, original) == expected

    (tmp_path / "cut.db").write_bytes((tmp_path / "copy.db").read_bytes()[:9000])
    assert "not a sound backup" in cli("restore", tmp_path / "cut.db", "--data", tmp_path / "other").stderr
    assert list((tmp_path / "other").iterdir()) == []
