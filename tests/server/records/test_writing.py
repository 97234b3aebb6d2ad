import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback_server.errors import InvalidInputError, LimitReachedError
from harkback_server.records.batches import read_batches
from harkback_server.records.writing import Put


def test_a_record_replaces_the_one_with_its_key(owner):
    owner.put([{"id": 1, "n": 1, "old": "x"}, {"id": 2, "n": 2}])
    written = owner.put([{"id": "1", "n": 10}, {"id": 3, "n": 0}, {"id": 3, "n": 3}])
    assert (written.stored, written.collection.record_count) == (2, 3)
    assert owner.rows("SELECT * FROM t ORDER BY n") == [[2, 2], [3, 3], ["1", 10]]


def test_an_id_that_repeats_is_not_taken_for_a_key(owner):
    assert owner.put([{"id": 7, "line": 1}, {"id": 7, "line": 2}]).collection.key_field == ""
    assert owner.value("SELECT count(*) FROM t") == 2


def test_equal_records_without_a_key_both_count_and_sending_them_again_adds_none(owner):
    owner.put([{"a": 1, "b": 2}, {"a": 1, "b": 2}])
    owner.put('[{"b":2, "a":1}, {"a":1,"b":2}, {"a": 5}]')
    assert owner.value("SELECT count(*) FROM t") == 3


def test_equal_records_stay_apart_across_the_batches_of_a_stream(owner):
    seen = Counter()
    for _ in range(3):
        owner.records.put(owner.name, Put("t", b'[{"coffee": 3.5}]'), seen)
    assert owner.value("SELECT sum(coffee) FROM t") == 10.5


def test_the_key_field_is_fixed_by_the_first_records(owner):
    owner.put([{"sku": "a", "n": 1}], key_field="sku")
    owner.put([{"sku": "a", "n": 2}])
    with pytest.raises(InvalidInputError, match="keyed by 'sku'"):
        owner.put([{"n": 3}], key_field="n")
    assert owner.rows("SELECT n FROM t") == [[2]]


def test_records_are_deleted_by_key_or_rowid(owner):
    owner.put([{"id": n} for n in range(4)])
    rowid = owner.value("SELECT rowid FROM t WHERE id = 3")
    assert owner.delete(["0", "missing"], [rowid, -1, 10**9]) == 2
    assert owner.rows("SELECT id FROM t") == [[1], [2]]


def test_a_dropped_collection_starts_afresh(owner):
    owner.put([{"id": 1, "old": 1}], notes="old notes")
    assert owner.records.drop(owner.name, "T") == 1
    assert owner.records.collections(owner.name) == []
    assert owner.put([{"new": 2}]).collection.notes == ""
    assert owner.rows("SELECT * FROM t") == [[2]]


def test_a_late_retry_does_not_undo_a_deletion(owner):
    owner.put([{"id": 1}], request_id="first")
    owner.delete(["1"])
    owner.put([{"id": 1}], request_id="first")
    assert owner.value("SELECT count(*) FROM t") == 0


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ('[{"a": 1}, 2]', {}, "record 2 is not an object"),
        ('[{"a": 1},', {}, "not valid JSON"),
        ('[{"a": NaN}]', {}, "not valid JSON"),
        ('[{"a": "\\udc00"}]', {}, "surrogate"),
        ("[" + "{}," * 250_000 + "{}]", {}, "limit of 250,000"),
        ('{"a": 1}', {}, "expected an array"),
        ('[{"a": ' + "9" * 5000 + "}]", {}, "out of range"),
        ('[{"a":' + "[" * 64 + "]" * 64 + "}]", {}, "64 levels"),
        ("[" * 100_000, {}, "64 levels"),
        ('[{"k": 1}, {"k": null}]', {"key_field": "k"}, "record 2 has no text or number"),
        ('{"added": [{"amount": 1}]}', {}, "transaction_id"),
        ("[]", {"collection": "SQLite_master"}, "cannot start with"),
        ("[]", {"collection": "a\nb"}, "control character"),
        ("[]", {"key_field": 'a"b'}, "quotation mark"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause_and_stores_nothing(owner, text, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        owner.put(text, **options)
    assert owner.user is None


def test_nesting_up_to_the_limit_is_kept(owner):
    owner.put("[" + '{"a":' * 64 + "5" + "}" * 64 + "]")
    assert owner.value(f"SELECT {'_'.join('a' * 64)} FROM t") == 5


def test_a_user_has_only_so_many_collections(new_owner, open_records):
    owner = new_owner(open_records("few", collections=1))
    owner.put([], "one")
    with pytest.raises(LimitReachedError, match="limit of 1 collections"):
        owner.put([], "two")
    assert owner.rows("SELECT * FROM one") == []


def test_writers_and_readers_at_once_lose_nothing(new_owner):
    owners = [new_owner(), new_owner()]

    def work(n):
        owners[n % 2].put([{"id": n, f"field{n}": 1}])
        return owners[n % 2].value(f"SELECT field{n} FROM t WHERE id = {n}")

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(20))) == [1] * 20
    assert [owner.value("SELECT sum(id) FROM t") for owner in owners] == [90, 100]


VALUES = st.sampled_from([None, 0, 7, -2.5, "007", "", "é'\0", 2**60 + 1, 10**30, 0.1])
STEPS = st.lists(
    st.one_of(st.dictionaries(st.integers(0, 300), VALUES, max_size=5), st.sets(st.integers(0, 300))),
    max_size=6,
)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(STEPS)
def test_any_run_of_puts_and_deletes_reads_back_like_a_dictionary(new_owner, steps):
    owner, expected = new_owner(), dict.fromkeys(range(200))
    owner.put([{"id": key, "v": None} for key in expected])
    for step in steps:
        if isinstance(step, dict):
            owner.put(json.dumps([{"id": key, "v": value} for key, value in step.items()]))
            expected |= step
        else:
            owner.delete([str(key) for key in step])
            expected = {key: value for key, value in expected.items() if key not in step}
    on_the_wire = {k: str(v) if isinstance(v, int) and v > 2**53 else v for k, v in expected.items()}
    assert dict(owner.rows("SELECT id, v FROM t")) == on_the_wire


@pytest.mark.parametrize("layout", ["[%s]", '{"added": [%s], "modified": [], "removed": []}'])
def test_one_record_too_many_is_refused(layout):
    def batches(count):
        records = ",".join(f'{{"transaction_id": "{n}"}}' for n in range(count))
        return read_batches((layout % records).encode(), None, False, nesting=64, most=5)

    assert len(batches(5)[0].keys) == 5
    with pytest.raises(InvalidInputError, match="limit of 5"):
        batches(6)
