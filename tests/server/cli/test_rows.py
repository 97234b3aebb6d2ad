import pytest

from harkback_server.cli.rows import format_of, open_rows, read_rows
from harkback_server.errors import InvalidInputError


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        """Each row's text by its line, or None if it was refused."""
        (path := tmp_path / name).write_bytes(content)
        with open_rows(path) as file:
            return {row.line: row.fields.get("text") for row in read_rows(file, format_of(path), ["text"])}

    return read


def test_text_that_spells_out_a_nul_is_not_one(read):
    assert read("a.txt", b"type \\u0000 here\nreal \0 one\n") == {1: "type \\u0000 here", 2: None}


def test_a_spreadsheets_export_is_read(read):
    content = b'\xef\xbb\xbfMy calls\r\n\r\nID; Text \r\n1;"two\r\nlines; ""quoted"""\r\n;\r\n2;a, b\r\n'
    assert read("a.csv", content) == {4: 'two\r\nlines; "quoted"', 7: "a, b"}


def test_a_stray_quote_or_cell_spoils_only_its_own_row(read):
    assert read("a.csv", b'id,text\n1,"open\n2,fine\n3,too,many\n4,last\n') == {
        2: None,
        3: "fine",
        4: None,
        5: "last",
    }


def test_bytes_that_are_not_utf8_spoil_only_their_own_row(read):
    assert read("a.txt", b"caf\xe9\n\nfine\n") == {1: None, 3: "fine"}


def test_json_lines_may_hold_objects_or_strings_and_nothing_else(read):
    content = b'{"text": "a"}\n"b"\n[1]\n' + b"[" * 100_000 + b'\n{"text": "\\ud800"}\n'
    assert read("a.jsonl", content) == {1: "a", 2: "b", 3: None, 4: None, 5: None}


def test_a_csv_file_without_the_text_column_is_refused(read):
    with pytest.raises(InvalidInputError, match="column named text"):
        read("a.csv", b"id,body\n1,hello\n")
