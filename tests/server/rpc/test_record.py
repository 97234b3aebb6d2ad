from datetime import date
from decimal import Decimal

import grpc
import pytest

from bench.plaid_transactions import transactions
from bench.record_questions import Payment, answer, questions
from harkback import HarkbackError
from harkback_server.records.indexes import FEWEST_ROWS


def rows(response):
    return [list(row) for row in response.rows]


def test_twenty_questions_agree_with_decimal_to_the_cent(client, user):
    made = list(transactions(FEWEST_ROWS + 500))
    assert client.stream_records(user, "transactions", made).stored == len(made)
    client.flush(user)
    assert "merchant_name has 'Con Edison'" in client.recall(user, "what did I pay con edison").records_hint
    asked = questions([Payment.of(each) for each in made])
    assert len(asked) == 20
    for what, (sql, expected) in asked.items():
        assert answer(client, user, sql) == expected, what


def test_values_cross_the_wire_exactly(client, user):
    record = {"id": 2**53 + 1, "zip": "00501", "fee": Decimal("0.10"), "day": date(2024, 1, 31), "gone": None}
    client.put_records(user, "t", [record | {"wei": Decimal("1.000000000000000001")}])
    result = client.query_records(user, "SELECT * FROM t")
    assert rows(result) == [["9007199254740993", "00501", 0.1, "2024-01-31", None, "1.000000000000000001"]]
    assert [column.type for column in result.columns] == [
        "INTEGER",
        "TEXT",
        "REAL",
        "TEXT",
        "NULL",
        "DECIMAL",
    ]


async def test_the_async_client_puts_lists_deletes_and_drops(async_client, user):
    await async_client.stream_records(
        user, "t", ({"sku": n} for n in range(3)), key_field="sku", notes="stock"
    )
    assert (await async_client.delete_records(user, "t", [0])).removed == 1
    [held] = [each async for each in async_client.list_collections(user)]
    assert (held.name, held.record_count, held.key_field, held.notes) == ("t", 2, "sku", "stock")
    assert "Notes: stock" in (await async_client.describe_records(user)).text
    assert (await async_client.drop_collection(user, "t")).removed == 2


def test_recall_says_where_a_named_value_is(client, user):
    client.put_records(user, "spending", [{"merchant": "Blue Bottle", "amount": 5}])
    found = client.recall(user, "how much have I spent at blue bottle")
    assert "spending.merchant has 'Blue Bottle'" in found.records_hint
    assert found.records_hint in found.context
    assert client.recall(user, "how is my sister").records_hint == ""


def test_a_deleted_user_has_no_records_hint_or_copy(client, running, user):
    client.put_records(user, "spending", [{"merchant": "Quokka Emporium"}])
    client.delete_user(user)
    copies = (running.service.settings.data / "records").glob("*/*")
    assert not any(b"Quokka" in path.read_bytes() for path in copies)
    assert client.recall(user, "quokka emporium").context == ""
    with pytest.raises(HarkbackError, match="no such table"):
        client.query_records(user, "SELECT * FROM spending")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda client, user: client.put_records(user, "", []), "collection: is required"),
        (lambda client, user: client.put_records(user, "x" * 257, []), "collection: 257 is over"),
        (lambda client, user: client.stream_records(user, "t", ["[1]"]), "json: record 1"),
        (lambda client, user: client.query_records(user, "SELECT 1" + " " * 8000), "sql: 8,008 is over"),
        (lambda client, user: client.query_records(user, "SELECT 1", token_budget=-1), "token_budget"),
        (lambda client, user: client.query_records(user, "DROP TABLE t"), "only one SELECT"),
    ],
)
def test_a_bad_request_names_its_field(client, user, call, cause):
    with pytest.raises(HarkbackError, match=cause) as caught:
        call(client, user)
    assert caught.value.code is grpc.StatusCode.INVALID_ARGUMENT
