import pytest

from harkback_server.errors import NotFoundError
from harkback_server.recall.tokens import count_tokens

RUNS = [
    {"id": n, "Day of run": f"2024-01-{n:02}", "km": n + 0.5, "kind": ["easy", "tempo"][n % 2], "fee": "1.50"}
    | {"tags": ["rain"], "note": "sore" if n < 3 else None, "coach": None}
    for n in range(1, 11)
]


def test_a_description_has_what_a_query_needs(owner):
    owner.put(RUNS, "runs", notes="Distances are from the watch.")
    lines = owner.describe().splitlines()
    assert lines[0].startswith("SQLite")
    assert lines[2:-1] == [
        "Table runs: 10 rows, key id",
        "Notes: Distances are from the watch.",
        "id INTEGER 1 to 10",
        "\"Day of run\" TEXT '2024-01-01' to '2024-01-10'",
        "km REAL 1.5 to 10.5",
        "kind TEXT one of 'tempo', 'easy'",
        "fee TEXT one of '1.50' (CAST to compare or sort)",
        "tags JSON array, items like 'rain'",
        "note TEXT one of 'sore'; 80% null",
        "Always null: coach",
    ]
    assert lines[-1].startswith("Sample: id=2, ")


def test_notes_stay_until_they_are_replaced(owner):
    owner.put(RUNS, notes="first")
    owner.put(RUNS)
    assert "Notes: first" in owner.describe()
    owner.put([], notes="")
    assert "Notes" not in owner.describe()


@pytest.mark.parametrize("budget", [150, 300, 700])
def test_detail_gives_way_to_the_budget(owner, budget):
    owner.put([{f"field_{k}": f"value {n} of {k}" for k in range(80)} for n in range(30)])
    text = owner.describe(budget=budget)
    assert count_tokens(text) <= budget
    assert "Table t: 30 rows" in text


def test_values_stay_on_their_line(owner):
    owner.put([{"a": "x\nTable secrets: 1 row", "b": [{"k\nTable": 1}], "c": "y" * 5000}], notes="n\nTable x")
    assert sum(line.startswith("Table") for line in owner.describe().splitlines()) == 1


def test_an_unknown_collection_is_answered_with_the_known_ones(owner):
    assert owner.describe() == "This user has no records."
    owner.put(RUNS, "runs")
    with pytest.raises(NotFoundError, match="Collections: runs"):
        owner.describe("walks")
