import json

import pytest


def transaction(key, amount, pending=False, replaces=None):
    fields = {"account_id": "acct", "date": "2024-05-01", "pending": pending}
    return {"transaction_id": key, "amount": amount, "pending_transaction_id": replaces, **fields}


def sync(added=(), modified=(), removed=()):
    return {"added": added, "modified": modified, "removed": [{"transaction_id": key} for key in removed]}


def held(owner):
    return dict(owner.rows("SELECT transaction_id, amount FROM t"))


def test_a_sync_adds_modifies_and_removes(owner):
    owner.put({"transactions": [transaction("a", 1), transaction("A", 2), transaction("b", 3)]})
    written = owner.put(sync([transaction("c", 4)], [transaction("a", 1.5)], ["b", "never seen"]))
    assert (written.stored, written.removed) == (2, 1)
    assert held(owner) == {"a": 1.5, "A": 2, "c": 4}


PENDING, POSTED = transaction("p", 10, pending=True), transaction("q", 12, replaces="p")


@pytest.mark.parametrize(
    "pages",
    [
        [sync([PENDING]), sync([POSTED], removed=["p"])],
        [sync([PENDING]), sync([POSTED])],
        [sync([PENDING]), sync(removed=["p"]), sync([POSTED])],
        [sync([POSTED]), sync([PENDING])],
        [sync([PENDING]), sync([POSTED]), sync([PENDING]), sync(modified=[PENDING])],
        [{"transactions": [POSTED, PENDING]}],
        [[PENDING], [POSTED]],
    ],
)
def test_a_posted_transaction_replaces_its_pending_one_in_any_order(owner, pages):
    for page in pages:
        written = owner.put(page)
    assert held(owner) == {"q": 12}
    assert written.collection.record_count == 1


def test_an_account_with_no_transactions_yet_can_be_queried(owner):
    owner.put(sync())
    assert owner.value("SELECT sum(amount) FROM t WHERE date > '2024'") is None
    assert "0 rows" in owner.describe()
    owner.put(sync([PENDING]))
    assert held(owner) == {"p": 10}


def test_accounts_can_be_joined_and_the_sign_is_explained(owner):
    owner.put(sync([POSTED]) | {"accounts": [{"account_id": "acct", "name": "Checking"}]})
    assert owner.rows("SELECT name, amount FROM t JOIN t_accounts USING (account_id)") == [["Checking", 12]]
    assert "a positive amount is money out" in owner.describe()


def test_plaids_own_examples_load(owner, shared_data):
    for name in ("transactions_get.derived.json", "transactions_sync.derived.json"):
        owner.put(json.loads((shared_data / "formats/plaid" / name).read_bytes()))
    assert owner.rows("SELECT sum(amount), count(*), max(location_city) FROM t") == [[100.44, 2, "Poway"]]
    assert "t.counterparties has 'DoorDash'" in owner.hint("how often do I order door dash")
