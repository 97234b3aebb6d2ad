def test_a_statement_is_imported_described_and_queried(cli, user, tmp_path):
    path = tmp_path / "bank.csv"
    path.write_text("My Bank\nRef No;Date;Payee;Amount\n01;31.01.2024;Lidl;-0,10\n02;01.02.2024;Lidl;-0,20\n")
    done = cli("records", "import", path, path, "-u", user, "--key", "Ref No", "--notes", "Minus is out.")
    assert done.stdout.endswith("transactions has 2 records, keyed by ref_no.\n")
    assert "line 1 is left out" in done.stderr
    assert "Notes: Minus is out." in cli("records", "describe", "-u", user).stdout
    sql = "SELECT payee, SUM(amount) AS net FROM transactions"
    assert cli("records", "query", "-", "-u", user, stdin=sql).stdout == "payee|net\nLidl|-0.3\n"


def test_a_fault_in_any_file_stores_nothing(cli, client, user, tmp_path):
    (tmp_path / "good.jsonl").write_text('{"a": 1}\n')
    (tmp_path / "unclear.csv").write_text("Date,Amount\n01/02/2024,5.00\n")
    done = cli("records", "import", tmp_path / "good.jsonl", tmp_path / "unclear.csv", "-u", user)
    assert done.returncode == 1
    assert "unclear.csv: line 2, column date" in done.stderr
    assert not list(client.list_collections(user))
