import json
from datetime import UTC, datetime

from harkback.v1 import core_pb2

AT = "2021-03-12T09:30"


def test_a_folder_is_imported_once_indexed_and_ready_to_recall(cli, client, user, tmp_path):
    for month, words in (("may", "My van is at Byrne's garage."), ("june", "The kiln needs a new element.")):
        (tmp_path / month).mkdir()
        (tmp_path / month / "call.txt").write_text(f"Noor: {words}\nAgent: Noted.")
    command = ("import", tmp_path, "--user", user, "--at", AT, "--time-zone", "Asia/Tokyo")

    assert cli(*command).stdout == "Imported 4 turns in 2 calls.\n"
    assert client.status(user).indexing_lag == 0
    assert [call.ended for call in client.list_calls(user)] == [True, True]
    best = client.recall(user, "where is my van", min_confidence=0).memories[0]
    assert (best.speaker, best.role) == ("Noor", core_pb2.ROLE_USER)
    assert best.said_at.ToDatetime(UTC) == datetime(2021, 3, 12, 0, 30, tzinfo=UTC)

    stored = list(client.list_turns(user))
    assert cli(*command).stdout == "Imported 4 turns in 2 calls; 4 already stored.\n"
    assert list(client.list_turns(user)) == stored


def test_each_bad_file_is_named_and_the_others_are_imported(cli, client, user, tmp_path):
    files = {
        "cut.json": '[{"role": "user"',
        "undated.txt": "Noor: Hello.",
        "refused.csv": f"time,speaker,text\n{AT},{'N' * 300},Hello.",
        "good.txt": f"[{AT}] Noor: Hello.",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    result = cli("import", tmp_path / "missing.srt", *(tmp_path / name for name in files), "--user", user)
    assert result.returncode == 1
    assert [name for name in ("missing.srt", *files) if name not in result.stderr] == ["good.txt"]
    assert [turn.text for turn in client.list_turns(user)] == ["Hello."]


def test_standard_input_may_hold_a_call_longer_than_one_request(cli, client, user):
    messages = [{"role": "user", "content": f"ok{'.' * (number % 3)}"} for number in range(1100)]
    result = cli("import", "-", "--user", user, "--at", AT, "--no-wait", stdin=json.dumps(messages))
    assert result.returncode == 0
    assert [turn.text for turn in client.list_turns(user)] == [message["content"] for message in messages]
    client.delete_user(user)


def test_recall_sets_go_to_their_own_users_and_are_never_mixed(cli, client, user, tmp_path):
    for name in ("a", "b"):
        call = {"id": "c1", "started_at": f"{AT}:00Z", "turns": [{"id": "t1", "text": f"Locker {name}."}]}
        (tmp_path / f"{name}.json").write_text(json.dumps({"user": user + name, "calls": [call]}))
    assert cli("import", tmp_path).returncode == 0
    assert [(turn.call_id, turn.id, turn.text) for turn in client.list_turns(user + "b")] == [
        ("c1", "t1", "Locker b.")
    ]
    assert "leave out --user" in cli("import", tmp_path, "--user", user).stderr
    assert [turn.text for turn in client.list_turns(user)] == ["Locker a."]


def test_a_dry_run_prints_inert_text_and_stores_nothing(cli, client, user):
    result = cli("import", "-", "--user", user, "--at", AT, "--dry-run", stdin="Noor: Hi \x1b[2J")
    assert result.stdout.splitlines()[1] == "2021-03-12T09:30:00Z Noor (user): Hi \\x1b[2J"
    assert not list(client.list_turns(user))
