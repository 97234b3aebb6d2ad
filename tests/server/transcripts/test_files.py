import gzip
import zipfile

import pytest

from harkback_server.transcripts import TranscriptError
from harkback_server.transcripts.files import find_files


def test_a_folder_gives_its_transcripts_at_any_depth_and_nothing_else(tmp_path):
    (tmp_path / "may").mkdir()
    (tmp_path / "may" / "call.json.gz").write_bytes(gzip.compress(b"packed"))
    for name in ("CALL.SRT", "call.wav", "._call.srt"):
        (tmp_path / name).write_text(name)
    assert [file.read() for file in find_files(tmp_path)] == [b"CALL.SRT", b"packed"]


def test_a_chatgpt_archive_gives_only_its_conversations(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name in ("chat.html", "user.json", "conversations.json", "files/notes.txt"):
            archive.writestr(name, name)
    assert [file.read() for file in find_files(tmp_path / "export.zip")] == [b"conversations.json"]


@pytest.mark.parametrize("name", ["cut.json.gz", "cut.zip", "missing.txt", "empty"])
def test_what_cannot_be_opened_is_refused(tmp_path, name):
    (tmp_path / "cut.json.gz").write_bytes(gzip.compress(b"packed")[:-9])
    (tmp_path / "cut.zip").write_bytes(b"PK")
    (tmp_path / "empty").mkdir()
    with pytest.raises(TranscriptError):
        [file.read() for file in find_files(tmp_path / name)]
