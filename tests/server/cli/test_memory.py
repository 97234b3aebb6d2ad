import json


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
