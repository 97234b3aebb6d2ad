import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harkback_server.errors import InvalidInputError, LimitReachedError
from harkback_server.recall.tokens import count_tokens

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture(scope="module")
def shop(new_owner):
    owner = new_owner()
    orders = [
        {"id": n, "customer_id": n % 2, "total": n + 0.1, "day": f"2024-0{n}-15", "ship": {"city": "Cork"}}
        for n in range(1, 5)
    ]
    owner.put(orders, "orders")
    owner.put([{"id": 0, "name": "Ana Lúcia"}, {"id": 1, "name": "Bo"}], "customers")
    return owner


@pytest.fixture(scope="module")
def hurried(new_owner, open_records):
    owner = new_owner(open_records("hurried", query_seconds=0.3))
    owner.put([{"id": n} for n in range(1000)])
    return owner


def test_joins_ctes_windows_and_dates_work(shop):
    sql = """
        -- each customer's largest; a ';' in a comment ends nothing
        WITH ranked AS (
            SELECT name, strftime('%m', day, '+1 month') AS due, total,
                   rank() OVER (PARTITION BY name ORDER BY total DESC) AS place
            FROM Orders o JOIN customers c ON c.id = o.customer_id)
        SELECT name, due, total, (SELECT count(*) FROM ranked) AS n FROM ranked WHERE place = 1 ORDER BY 1;
    """
    answer = shop.ask(sql)
    assert answer.result.columns == [("name", "TEXT"), ("due", "TEXT"), ("total", "REAL"), ("n", "INTEGER")]
    assert answer.text == "name|due|total|n\nAna Lúcia|05|4.1|4\nBo|04|3.1|4"
    assert not answer.is_cut


def test_another_users_collections_do_not_exist(shop, new_owner):
    other = new_owner()
    with pytest.raises(InvalidInputError, match="has no collections"):
        other.rows("SELECT * FROM orders")
    other.put([{"id": 1, "total": 99}], "orders")
    assert other.rows("SELECT total FROM orders") == [[99]]
    assert shop.value("SELECT count(*) FROM orders WHERE total = 99") == 0


@pytest.mark.parametrize(
    "sql",
    [
        *(f"SELECT * FROM {table}" for table in ("users", "turns", "collections", "record_blocks", "dbstat")),
        *(f"SELECT count(*) FROM {table}" for table in ("sqlite_master", "temp.SQLITE_SCHEMA")),
        "SELECT sql FROM main.sqlite_master",
        "SELECT file FROM pragma_database_list",
        "SELECT count(*) FROM pragma_table_list",
        "PRAGMA database_list",
        "/* */ pragma writable_schema = ON",
        "ATTACH '{folder}/journal.db' AS journal",
        "ATTACH '{folder}/made' AS made",
        "VACUUM INTO '{folder}/made'",
        "SELECT load_extension('{folder}/made')",
        "SELECT writefile('{folder}/made', 'x')",
        "SELECT fts3_tokenizer('simple')",
        "DELETE FROM orders",
        "WITH x AS (SELECT 1) DELETE FROM orders",
        "WITH x AS (SELECT 1) UPDATE orders SET total = 0 RETURNING id",
        "WITH x AS (SELECT 1) INSERT INTO orders (id) VALUES (9)",
        "CREATE TEMP TABLE x AS SELECT 1",
        "DROP TABLE orders",
        "BEGIN",
        "SELECT 1; DELETE FROM orders",
        "SELECT 1; SELECT 2",
        "SELECT 1\0; DELETE FROM orders",
        "SELECT 1 -- \0",
        "SELECT ?",
        "SELECT 'open",
        "SELECT CAST(x'ff' AS TEXT)",
        "SELECT 1 LIMIT 'x'",
        "-- nothing",
    ],
)
def test_anything_but_reading_the_collections_is_refused(shop, folder, sql):
    with pytest.raises(InvalidInputError):
        shop.rows(sql.format(folder=folder))
    assert shop.value("SELECT sum(total) FROM orders") == 10.4
    assert not (folder / "made").exists()


@pytest.mark.parametrize(
    "sql",
    [
        f"{NUMBERS} SELECT count(*) FROM n",
        "SELECT count(*) FROM t a, t b, t c, t d",
        # One step of SQLite's, which only ending the process can stop.
        "SELECT instr(printf('%.*c', 9000000, 'a'), printf('%.*c', 900000, 'a') || 'b')",
    ],
)
def test_an_endless_query_stops_at_the_deadline(hurried, sql):
    with pytest.raises(LimitReachedError, match=r"limit of 0\.3 s"):
        hurried.rows(sql)
    assert hurried.value("SELECT max(id) FROM t") == 999


@pytest.mark.parametrize(
    ("sql", "limit"),
    [
        ("SELECT zeroblob(1000000000)", "64 MiB"),
        (
            "WITH RECURSIVE s(x) AS (SELECT 'x' UNION ALL SELECT x || x FROM s) SELECT max(length(x)) FROM s",
            "64 MiB",
        ),
        ("SELECT hex(zeroblob(5000000))", "3 MiB"),
        (f"{NUMBERS} SELECT zeroblob(30000000) || i FROM n ORDER BY 1", "512 MiB"),
    ],
)
def test_a_huge_string_or_sort_stops_at_its_limit(shop, sql, limit):
    with pytest.raises(LimitReachedError, match=limit):
        shop.rows(sql)
    assert shop.value("SELECT 1") == 1


def test_the_same_users_other_queries_go_on_beside_a_runaway(new_owner, open_records):
    owner, started = new_owner(open_records("runaway", query_seconds=100)), threading.Event()
    owner.put([{"id": 1}])
    with ThreadPoolExecutor() as threads:
        runaway = threads.submit(lambda: (started.set(), owner.rows(f"{NUMBERS} SELECT count(*) FROM n, t")))
        started.wait()
        assert [owner.value("SELECT id FROM t") for _ in range(3)] == [1, 1, 1]
        assert not runaway.done()
        owner.records.stop()


def test_rows_past_the_limit_are_left_out_and_the_reply_says_so(shop):
    answer = shop.ask(f"{NUMBERS} SELECT i FROM n", budget=100_000)
    assert (len(answer.result.rows), answer.result.truncated) == (1000, True)
    assert "1000 of more than 1000 rows" in answer.text
    assert not shop.ask(f"{NUMBERS} SELECT i FROM n LIMIT 1000").result.truncated


def test_rows_stay_within_what_a_client_accepts(shop):
    result = shop.ask(f"{NUMBERS} SELECT hex(zeroblob(500000)) FROM n").result
    assert (len(result.rows), result.truncated) == (3, True)


@pytest.mark.parametrize("budget", [5, 50, 120, 400])
@pytest.mark.parametrize("columns", ["i", "i, hex(zeroblob(3000))", ", ".join(["i * 1001"] * 200)], ids=len)
def test_the_text_keeps_to_its_budget_and_says_when_it_was_cut(shop, columns, budget):
    answer = shop.ask(f"{NUMBERS} SELECT {columns} FROM n LIMIT 500", budget)
    assert count_tokens(answer.text) <= budget
    assert answer.is_cut
    assert answer.text.splitlines()[-1].startswith("(cut")
    assert len(answer.result.rows) == 500


def test_a_value_cannot_pass_for_a_row_a_cell_or_a_null(shop):
    text = shop.ask(
        "SELECT 'a' || char(10, 27) || 'b' AS v, 'x|y' AS w, 'NULL' AS x, NULL AS y, 0.1 + 0.2 AS z"
    ).text
    assert text.splitlines()[1:] == ['"a\\n\\u001bb"|"x|y"|"NULL"|NULL|0.3']


def test_an_empty_result_still_has_its_columns(shop):
    answer = shop.ask("SELECT total FROM orders WHERE 0")
    assert (answer.result.columns, answer.text) == ([("total", "REAL")], "total\n(no rows)")


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("SELECT totl FROM orders", "Nearest: total"),
        ('SELECT "totl" FROM orders', "Nearest: total"),
        ('SELECT id FROM customers WHERE name = "Bo"', "single quotes"),
        ("SELECT o.city FROM orders o", "Nearest: ship_city"),
        ("SELECT name FROM orders", "name is in customers"),
        ("SELECT * FROM customer", "Tables: customers, orders"),
        ("SELECT EXTRACT(YEAR FROM day) FROM orders", "strftime"),
        ("SELECT * FROM customers WHERE name ILIKE 'bo'", "use LIKE"),
    ],
)
def test_an_error_says_how_to_mend_the_query(shop, sql, advice):
    with pytest.raises(InvalidInputError, match=advice):
        shop.rows(sql)


@pytest.mark.parametrize(
    "field", ["ship.city", '"ship.city"', "o.ship.city", "ship ->> 'city'", "JSON_EXTRACT(o.ship, '$.city')"]
)
def test_a_nested_field_can_be_named_in_the_usual_ways(shop, field):
    assert shop.rows(f"SELECT DISTINCT {field}, 'ship.city' FROM orders o") == [["Cork", "ship.city"]]


def test_a_misspelt_value_that_finds_nothing_gets_the_nearest_one(shop):
    assert "name has 'Ana Lúcia'" in shop.ask("SELECT count(*) FROM customers WHERE name = 'ana lucia'").text
