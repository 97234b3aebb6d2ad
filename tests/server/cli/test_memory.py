import json

import pytest


def test_a_newcomer_remembers_recalls_lists_and_forgets(cli, user):
    def run(*arguments):
        result = cli(*arguments, "--user", user)
        assert result.returncode == 0, result.stderr
        return result.stdout + result.stderr

    assert "Nothing is stored" in run("recall", "anything")
    run("remember", "--call", "c1", "--id", "t1", "--at", "2024-03-01T10:00Z", "I keep \x1b[2J bees [/bold].")
    shown = run("recall", "what", "do", "I", "keep", "--explain")
    assert "bees [/bold]" in shown
    assert "c1/t1" in shown
    assert "\x1b" not in shown + run("turns")
    assert json.loads(run("recall", "bees", "--json"))["memories"][0]["sources"] == [
        {"call_id": "c1", "turn_id": "t1"}
    ]
    assert "Would forget 1 turn" in run("forget", "--call", "c1", "--dry-run")
    assert "c1" in run("calls")
    assert "Forgot the user, with 1 turn" in run("forget", "--everything")


def test_a_mistake_gets_one_line_and_no_trace(cli, user):
    result = cli("recall", "anything", "--user", user, "--hops", "9")
    assert (result.returncode, result.stderr) == (1, "error: hops: 9 is over the limit of 6 (limits.hops)\n")


def test_every_command_is_in_the_help(cli):
    assert all(name in cli("--help").stdout for name in ("serve", "import", "recall", "eval", "explore"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["brief", "--token-budget", 2**31], "--token-budget"),
        (
            ["recall", "a", "--data", "unused", "--set", "recall=1", "--set", "recall.decay=none"],
            "as a group",
        ),
        (["recall", "a", "--api-key", "“key”"], "API key"),
        (["remember", "a", "--call", "c", "--at", "2024-03-12", "--time-zone", "Mars"], "IANA"),
    ],
)
def test_a_slip_in_an_option_names_its_cause(cli, user, arguments, cause):
    result = cli(*arguments, "--user", user)
    assert result.returncode
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_a_time_without_an_offset_is_in_the_zone_that_was_given(cli, client, user):
    cli(
        "remember",
        "Hi",
        "--user",
        user,
        "--call",
        "c",
        "--at",
        "2024-03-12T09:30",
        "--time-zone",
        "Asia/Tokyo",
    )
    assert [turn.said_at.ToJsonString() for turn in client.list_turns(user)] == ["2024-03-12T00:30:00Z"]


def test_the_explorer_does_not_take_an_empty_user_for_everyone(cli):
    assert "must not be empty" in cli("explore", "--user", "", "--no-browser").stderr
