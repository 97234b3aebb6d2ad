from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def put_numbers(owner, *numbers):
    owner.put("[" + ",".join(f'{{"id": {n}, "v": {number}}}' for n, number in enumerate(numbers)) + "]")


@pytest.mark.parametrize(
    ("numbers", "total"),
    [
        (["0.1", "0.2"], 0.3),
        (["0.1", "0.2", "-0.3"], 0),
        (["0.01"] * 1000, 10),
        (["1e15", "0.01", "-1e15"], 0.01),
        (["0.00000001", "21.00000002"], 21.00000003),
        (['"19.99"', '"0.01"', "null"], 20),
        (["null"], None),
        (["0", "null"], 0),
        ([2**53, 1], "9007199254740993"),
        ([2**63 - 1, 2**63 - 1], "18446744073709551614"),
        (["12345678901234567.89", "0.02"], "12345678901234567.91"),
        (["70000000000000.01", "70000000000000.00"], "140000000000000.01"),
    ],
)
def test_a_plain_sum_is_exact(owner, numbers, total):
    put_numbers(owner, *numbers)
    assert owner.value("SELECT SUM(v) FROM t") == total


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(-(10**15), 10**15) | st.integers(-(10**5), 10**5), min_size=1, max_size=40))
def test_sums_and_moving_sums_of_cents_agree_with_decimal(new_owner, cents):
    owner, amounts = new_owner(), [Decimal(value).scaleb(-2) for value in cents]
    put_numbers(owner, *amounts)
    rows = owner.rows("SELECT sum(v) OVER (), sum(v) OVER (ORDER BY id ROWS 2 PRECEDING) FROM t ORDER BY id")
    assert [[Decimal(str(cell)) for cell in row] for row in rows] == [
        [sum(amounts), sum(amounts[max(n - 2, 0) : n + 1])] for n in range(len(amounts))
    ]


def test_sum_keeps_its_ordinary_forms(owner):
    put_numbers(owner, 19.99, 19.99, 5.01)
    sql = "SELECT sum(v * 3), sum(DISTINCT v), sum(v) FILTER (WHERE id = 9), total(NULL), sum(id) / 2 FROM t"
    assert owner.rows(sql) == [[134.97, 25, None, 0, 1]]


def test_a_sum_over_text_that_is_no_number_says_so(owner):
    put_numbers(owner, 2, '"$5"')
    assert owner.ask("SELECT sum(v) AS s FROM t").text.splitlines() == [
        "s",
        "2",
        "(warning: the sum met text that is not a plain number, such as '$5')",
    ]


def test_numbers_too_long_for_a_double_keep_their_digits_and_their_order(owner):
    put_numbers(owner, 9, 0.30000000000000004)
    owner.put([{"id": 2, "v": 10**30 + 2}, {"id": 3, "v": 10**30 + 1}])
    owner.put('[{"id": 4, "v": 0.123456789012345678901}]')
    assert owner.rows("SELECT v FROM t ORDER BY v") == [
        ["0.123456789012345678901"],
        [0.30000000000000004],
        [9],
        [str(10**30 + 1)],
        [str(10**30 + 2)],
    ]
    assert owner.value(f"SELECT id FROM t WHERE v = {10**30 + 1}") == 3
    assert owner.value("SELECT count(*) FROM t WHERE v < 10") == 3
    assert owner.rows("SELECT sum(v) FROM t GROUP BY id HAVING sum(v) > 10") == [
        [str(10**30 + 2)],
        [str(10**30 + 1)],
    ]


def test_numbers_past_a_doubles_range_do_not_break_the_collection(owner):
    put_numbers(owner, "1e999", "1e-999", "1e99999999999999999999", 1)
    assert owner.value("SELECT v FROM t WHERE id = 0") == "1E+999"
    assert owner.value("SELECT sum(v) FROM t WHERE id = 3") == 1
    assert owner.value("SELECT sum(1e999 * id) FROM t") == "inf"
    assert "DECIMAL" in owner.describe()
