import gzip
import json

import pytest

from harkback_server.errors import InvalidInputError
from harkback_server.evaluation.loading import load
from harkback_server.evaluation.recall_set import find_recall_sets, read_recall_set


def call(call_id, started_at, *texts):
    turns = [
        {"id": f"{call_id}-{place}", "role": "agent" if place % 2 else "user", "text": text}
        for place, text in enumerate(texts)
    ]
    return {"id": call_id, "started_at": started_at, "turns": turns}


@pytest.fixture
def labelled(user):
    return {
        "user": user,
        "time_zone": "Europe/Dublin",
        "now": "2025-03-02T10:00:00Z",
        "calls": [
            call("a", "2024-01-05T10:00:00Z", "Dr Okafor says my blood type is O negative"),
            call("b", "2025-03-01T10:00:00Z", "Dr Okafor is retiring", "Who takes over?", "Nobody knows yet"),
        ],
        "questions": [
            {"id": "1", "kind": "single", "query": "what is my blood type", "evidence": ["a-0"]},
            {
                "id": "2",
                "kind": "day",
                "query": "what did we say yesterday",
                "evidence": ["b-0", "b-1", "b-2"],
            },
            {"id": "3", "kind": "none", "query": "what did we say in 2019", "evidence": []},
            {"id": "4", "kind": "wrong", "query": "what did we say yesterday", "evidence": ["a-0"]},
        ],
        "entities": [
            {"name": "doctor", "mentions": [{"turn": turn, "text": "Dr Okafor"} for turn in ("a-0", "b-0")]}
        ],
    }


def save(tmp_path, labelled):
    path = tmp_path / "set.json"
    path.write_text(json.dumps(labelled))
    return path


def test_eval_reports_each_measure_by_kind(cli, tmp_path, labelled):
    report = json.loads(cli("eval", save(tmp_path, labelled), "--json", "--misses").stdout)
    kinds = report["kinds"]
    assert (kinds["single"]["recall"], kinds["single"]["in_context"], kinds["single"]["span_f1"]) == (
        1,
        1,
        None,
    )
    assert kinds["day"]["span_f1"] == kinds["none"]["empty_unanswerable"] == report["linking_f1"] == 1
    assert report["all"]["recall"] == pytest.approx(2 / 3)
    assert [(miss["id"], miss["missed"]) for miss in report["misses"]] == [("4", ["a-0"])]


def test_eval_prints_a_table_of_the_kinds_asked_for(cli, tmp_path, labelled):
    save(tmp_path, labelled)
    lines = cli("eval", tmp_path, "--kind", "single", "--k", "5", "--hops", "0").stdout.splitlines()
    assert lines[1].split()[:3] == ["kind", "questions", "recall@5"]
    assert [line.split()[:3] for line in lines[2:4]] == [["single", "1", "1.000"], ["all", "1", "1.000"]]


def test_a_set_is_stored_apart_from_the_real_user_and_from_its_own_earlier_version(
    client, tmp_path, labelled
):
    first = load(client, read_recall_set(save(tmp_path, labelled)))
    assert load(client, read_recall_set(save(tmp_path, labelled | {"questions": []}))) == first
    assert len(list(client.list_turns(first))) == 4
    del labelled["calls"][0]
    assert len(list(client.list_turns(load(client, read_recall_set(save(tmp_path, labelled)))))) == 3
    assert not list(client.list_turns(labelled["user"]))


def test_a_set_may_be_gzipped_or_saved_with_a_byte_order_mark(tmp_path, labelled):
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(labelled).encode()))
    (tmp_path / "b.json").write_text(json.dumps(labelled), encoding="utf-8-sig")
    (tmp_path / "LICENSE").write_text("not a set")
    zipped, marked = map(read_recall_set, find_recall_sets([tmp_path]))
    assert zipped == marked


def test_a_bad_set_is_refused_with_the_file_and_the_place(tmp_path, labelled):
    labelled["calls"][1]["started_at"] = "2025-03-01T10:00:00"
    with pytest.raises(InvalidInputError, match=r"set\.json.*timezone.*calls\[1\]\.started_at"):
        read_recall_set(save(tmp_path, labelled))
