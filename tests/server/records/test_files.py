import json
from decimal import Decimal

import pytest

from harkback_server.errors import InvalidInputError
from harkback_server.records.files import reading
from harkback_server.records.files.options import DateOrder, DecimalMark, FileOptions

STATEMENT = [
    {
        "booking_date": "2024-03-04",
        "payee": "Café, Río",
        "amount_eur": Decimal("-1234.50"),
        "card_no": "0042",
    },
    {"booking_date": "2024-03-25", "payee": "Salary", "amount_eur": 2000, "card_no": None},
]


@pytest.fixture
def told():
    return []


@pytest.fixture
def requests(tmp_path, told):
    def requests(content, name="file.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        texts = reading.read_file(path, FileOptions(**options), told.append).batches
        return [json.loads(text, parse_float=Decimal) for text in texts]

    return requests


@pytest.fixture
def read(requests):
    return lambda *given, **options: [record for batch in requests(*given, **options) for record in batch]


@pytest.mark.parametrize(
    "content",
    [
        "Booking Date,Payee,Amount (EUR),Card No.\n"
        '2024-03-04,"Café, Río",-1234.50,0042\n2024-03-25,Salary,2000,\n',
        "\ufeffBookingDate;Payee;Amount EUR;Card #\r\n"
        "04.03.2024;Café, Río;-1.234,50 €;0042\r\n25.03.2024;Salary;2.000\r\n",
        "booking date\tpayee\tamount eur\tcard no\t\r"
        "3/4/24 0:00\tCafé, Río\t(€1,234.50)\t'0042\t\r3/25/24\tSalary\t+2000\t\t",
        "sep=|\nBooking date|Payee|Amount EUR|Card no\n"
        '4 Mar 2024|Café, Río|1 234,50-|="0042"\n25-Mar-24|Salary|2000|',
        "Statement,,,\nFrom,2024-03-01,,\n,,,\nBooking date, Payee, Amount EUR, Card no\n\n"
        '"March 4, 2024", "Café, Río", 1234.50 DR, 0042\nBooking date,Payee,Amount EUR,Card no\n'
        "20240325,Salary,2000 CR,\nTotal,,765.50,\n,,765.50,\nIssued by the bank,,,\n",
    ],
)
def test_a_statement_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == STATEMENT


def test_lines_that_are_left_out_are_named(read, told):
    assert len(read("My bank\ndate,payee,amount\n2024-01-01,Total Wine,1.50\nTotal,,1.50\n")) == 1
    assert [notice.partition(" is")[0] for notice in told] == ["line 1", "line 4"]


def test_rows_without_a_date_are_kept_where_dates_are_not_the_rule(read):
    assert len(read("task,owner,due\npaint,Bo,2024-01-31\nmow,Al,\nsum up,Cy,\n")) == 3


def test_a_day_too_large_for_any_calendar_stays_text(read):
    assert read("day,n\n99999999999999999999 March 2024,1\n")[0]["day"] == "99999999999999999999 March 2024"


def test_ids_stay_text_and_other_types_are_found(read):
    content = "zip,branch,long,n,ok,at,note\n10001,007,12345678901234567890,3,TRUE,2024-01-02 1:05 PM,N/A\n"
    assert list(read(content)[0].values()) == [
        "10001",
        "007",
        "12345678901234567890",
        3,
        True,
        "2024-01-02T13:05:00",
        "N/A",
    ]


@pytest.mark.parametrize(
    ("content", "cause", "options", "first"),
    [
        (
            "date,n\n01/02/2024,1",
            "line 2.*could be.*order day-first",
            {"dates": DateOrder.DMY},
            ["2024-02-01", 1],
        ),
        ("a;n\nx;1.234", "could be 1.234.*or 1234", {"decimal": DecimalMark.COMMA}, ["x", 1234]),
        ("a,n\nx,1.50\ny,2.50\nz,about 3", "line 4.*not a number", {"text": ("n",)}, ["x", "1.50"]),
        ("a,debit\nx,#DIV/0!", "line 2.*not a number", {"text": ("debit",)}, ["x", "#DIV/0!"]),
        ("a,n\nx,$1.50\ny,€2.50", "line 3.*not in \\$", {"text": ("n",)}, ["x", "$1.50"]),
        (
            "date,n\n31/01/2024,1\n01/31/2024,1",
            "line 3.*does not fit",
            {"text": ("date",)},
            ["31/01/2024", 1],
        ),
        ("date,n\n2024-02-30,1", "line 2.*not a date", {"text": ("date",)}, ["2024-02-30", 1]),
        ("date,n\n45321,1", "not a whole date", {"text": ("date",)}, ["45321", 1]),
        (
            "2024-01-31,-5.50,Lidl",
            "no header",
            {"columns": ("d", "n", "s")},
            ["2024-01-31", Decimal("-5.5"), "Lidl"],
        ),
        ("a,n\nCafé,1".encode("cp1252"), "--encoding", {"encoding": "cp1252"}, ["Café", 1]),
    ],
)
def test_a_file_that_could_be_misread_is_refused_until_an_option_settles_it(
    read, content, cause, options, first
):
    with pytest.raises(InvalidInputError, match=cause):
        read(content)
    assert list(read(content, **options)[0].values()) == first


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "a,n\nx,1.50\ny,1,000.50", "line 3 has 3 values for 2 columns"),
        ("a.csv", 'a,n\n"x,1\ny,2', "line 2 has a stray or unclosed"),
        ("a.csv", " \n", "empty"),
        ("a.jsonl", '{"a": 1}\n{"a": oops}\n', "line 2"),
        ("a.json", '[{"a": 1},\n{"a": 2', "line 2.*truncated"),
        ("a.json", '[{"a": 1}, 2]', "item 2 is not"),
        ("a.json", '{"x": [{"a": 1}], "y": [{"a": 2}]}', "--field"),
        (
            "a.json",
            '{"error_type": "ITEM_ERROR", "error_code": "ITEM_LOGIN_REQUIRED"}',
            "ITEM_LOGIN_REQUIRED",
        ),
    ],
)
def test_a_broken_file_names_its_fault(read, name, content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content, name)


@pytest.mark.parametrize(
    "content",
    [
        '[{"a": 1}, {"a": 0.10000000000000000001}]',
        '\ufeff{"a": 1}\r\n\r\n{"a": 0.10000000000000000001}\r\n',
        ' {\n "a": 1\n}\n{\n "a": 0.10000000000000000001\n}',
        '{"count": 2, "tags": ["x"], "transactions": [{"a": 1}, {"a": 0.10000000000000000001}]}',
    ],
)
def test_json_records_are_found_in_each_usual_layout(read, content):
    assert read(content, "export") == [{"a": 1}, {"a": Decimal("0.10000000000000000001")}]


def test_a_record_with_its_own_array_is_not_taken_apart(read):
    assert read('{"id": 1, "lines": [{"n": 1}]}', "a.json") == [{"id": 1, "lines": [{"n": 1}]}]


def test_plaid_pages_keep_their_order_and_large_ones_are_split(requests, monkeypatch):
    monkeypatch.setattr(reading, "_REQUEST_BYTES", 30)
    a, b = {"transaction_id": "a"}, {"transaction_id": "b"}
    pages = [{"added": [a], "modified": [b], "removed": [a]}, {"added": [], "removed": [b]}]
    sent = requests(json.dumps(pages), "pages.json")
    assert [(page["added"], page["removed"]) for page in sent] == [([a], None), ([b], [a]), ([], [b])]


def test_real_bank_layouts_are_read(read, shared_data):
    def sample(name):
        return read((shared_data / "formats/bank-csv" / name).read_bytes())

    last = sample("schwab-checking.csv")[-1]
    assert (last["date"], last["running_balance"]) == ("2022-08-04", Decimal("1036.47"))
    assert [row["debit"] for row in sample("capitalone.csv")] == [1000, None]
    assert [row["amount_eur"] for row in sample("n26-fr.csv")] == [328, -328]
