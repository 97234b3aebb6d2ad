from harkback_server.settings import load_settings


def test_a_flag_wins_over_the_environment_and_that_over_the_file(tmp_path, monkeypatch):
    file = tmp_path / "harkback.toml"
    file.write_text("\ufeff[limits]\r\nhops = 1\r\ntopics = 1\r\nmemories = 1\r\n")
    monkeypatch.setenv("HARKBACK_LIMITS__HOPS", "2")
    monkeypatch.setenv("HARKBACK_LIMITS__TOPICS", "2")
    limits = load_settings(file, {"limits": {"hops": 3}}).limits
    assert (limits.hops, limits.topics, limits.memories, limits.id_characters) == (3, 2, 1, 256)


def test_the_nightly_pass_can_be_turned_off_from_the_environment(monkeypatch):
    monkeypatch.setenv("HARKBACK_FACTS__NIGHTLY_AT", "")
    assert load_settings().facts.nightly_at is None
