import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from harkback_server.errors import SetupError
from harkback_server.recall.ranker import SHIPPED_RANKER, load_ranker
from harkback_server.settings import load_settings
from harkback_server.tuning.training import Lesson, Schedule, add_up, being_right, outranking, train

NOW = datetime(2026, 6, 1, tzinfo=UTC)
THINGS = "boiler router freezer printer dishwasher doorbell laptop scooter thermostat television oven alarm"


def help_desk(folder, things):
    """On this desk only the latest ticket matters, however well an old one matches."""
    calls, questions = [], []
    for thing in things:
        for age, text in (
            (500, f"The problem with my {thing} is a fault."),
            (1, f"Right, {thing}, it beeps."),
        ):
            turns = [{"id": f"{thing}-{age}", "role": "user", "text": text}]
            calls.append(
                {"id": f"{thing}-{age}", "started_at": (NOW - timedelta(age)).isoformat(), "turns": turns}
            )
        questions.append({"query": f"What is the problem with my {thing}?", "evidence": [f"{thing}-1"]})
    path = folder / "desk.json"
    path.write_text(json.dumps({"user": "u", "now": NOW.isoformat(), "calls": calls, "questions": questions}))
    return path


def test_tuning_gains_on_held_out_questions_and_writes_settings_that_load(cli, tmp_path):
    done = cli("tune", help_desk(tmp_path, THINGS.split()), "--out", tmp_path / 'my "out"', "--json")
    report = json.loads(done.stdout)
    assert report["after"]["reciprocal_rank"] > report["before"]["reciprocal_rank"] + 0.1
    recall = load_settings(tmp_path / 'my "out"' / "settings.toml").recall
    assert recall.floor == report["settings"]["floor"]
    assert not np.array_equal(load_ranker(recall.ranker).order.linear, load_ranker().order.linear)


def test_too_few_questions_are_refused_and_nothing_is_written(cli, tmp_path):
    done = cli("tune", help_desk(tmp_path, ["boiler"]), "--out", tmp_path / "out")
    assert (done.returncode, (tmp_path / "out").exists()) == (1, False)
    assert "at least 10 questions" in done.stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: b"not weights",
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:20_000] + b"\xff" * 64 + whole[20_064:],
    ],
)
def test_damaged_weights_stop_the_start_with_their_path(tmp_path, damage):
    path = tmp_path / "mine.npz"
    path.write_bytes(damage(SHIPPED_RANKER.read_bytes()))
    with pytest.raises(SetupError, match=r"mine\.npz"):
        load_ranker(path)


def test_weights_for_other_signals_are_refused(tmp_path):
    with np.load(SHIPPED_RANKER) as arrays:
        np.savez(tmp_path / "old.npz", **{**arrays, "names": arrays["names"][::-1]})
    with pytest.raises(SetupError, match="Run `harkback tune` again"):
        load_ranker(tmp_path / "old.npz")


def test_the_hidden_layer_learns_an_order_that_no_line_gives():
    random = np.random.default_rng(0)
    tables = random.uniform(4, 6, (400, 8, 1)).astype(np.float32)
    lessons = [Lesson(table, np.arange(8) == np.abs(table - 5).argmin()) for table in tables]
    schedule = Schedule(units=8, epochs=30, rate=0.05, hidden_shrink=0)
    network = add_up([train(lessons[:300], outranking, schedule, seed) for seed in (0, 1)], 0.5)
    assert np.mean([each.right[network(each.signals).argmax()] for each in lessons[300:]]) > 0.8


def test_logistic_training_gives_the_rate_at_which_rows_are_right():
    lessons = [Lesson(np.ones((4, 1), np.float32), np.arange(4) == 0)] * 64
    network = train(lessons, being_right, Schedule(epochs=100, rate=0.1))
    assert network(np.ones(1, np.float32)) == pytest.approx(np.log(1 / 3), abs=0.05)
