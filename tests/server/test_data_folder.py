import pytest

from harkback_server.data_folder import join_journal, open_journal
from harkback_server.errors import SetupError
from harkback_server.settings import load_settings


def join(folder):
    with open_journal(load_settings(flags={"data": folder})) as journal:
        return join_journal(folder, journal)


def test_a_folder_with_someones_own_records_is_refused_and_left_alone(tmp_path):
    (tmp_path / "records").mkdir()
    (tmp_path / "records" / "mine.csv").write_text("mine")
    with pytest.raises(SetupError, match="`records` of its own"):
        join(tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["records", "mine.csv"]


def test_in_a_shared_folder_only_our_own_files_become_private(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    tmp_path.chmod(0o755)
    join(tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o755
    assert all((tmp_path / name).stat().st_mode & 0o077 == 0 for name in ("journal.db", "graph", "vectors"))


def test_stores_that_were_built_from_another_journal_are_thrown_away(tmp_path):
    node = join(tmp_path)
    (kept := tmp_path / "graph" / "entities").touch()
    assert (join(tmp_path), kept.exists()) == (node, True)
    (tmp_path / "journal.db").unlink()
    assert (join(tmp_path) != node, kept.exists()) == (True, False)
