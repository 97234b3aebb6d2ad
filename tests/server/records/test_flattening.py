import json

from hypothesis import given, settings
from hypothesis import strategies as st

from harkback_server.journal.records import lacking_phrases
from harkback_server.records.flattening import MOST_FIELDS


def test_nested_fields_are_columns_and_arrays_stay_queryable(owner):
    owner.put([{"at": {"city": "Cork", "geo": {"lat": 51.9}}, "items": [{"n": 2}, {"n": 3}]}, {"at": None}])
    assert owner.rows("SELECT at_city, at_geo_lat FROM t") == [["Cork", 51.9], [None, None]]
    assert owner.value("SELECT sum(value ->> 'n') FROM t, json_each(items)") == 5


def test_fields_may_appear_and_change_type_later(owner):
    owner.put([{"id": 1, "v": 5, "late": None}])
    assert owner.ask("SELECT v FROM t").result.columns == [("v", "INTEGER")]
    owner.put([{"id": 2, "v": 2.5, "late": "0042", "new": True}])
    assert owner.rows("SELECT v / 2, late, new FROM t") == [[2.5, None, None], [1.25, "0042", 1]]
    owner.put([{"id": 3, "v": "007"}, {"id": 4, "v": {"inner": 1}}, {"id": 5, "v": [1]}])
    assert owner.rows("SELECT v, v_inner FROM t") == [
        [5, None],
        [2.5, None],
        ["007", None],
        [None, 1],
        ["[1]", None],
    ]


def test_a_number_finds_its_text_and_text_its_number(owner):
    owner.put([{"card": "1234", "amount": 20.5}, {"card": "0001", "amount": 100.0}])
    assert owner.value("SELECT amount FROM t WHERE card = 1234") == 20.5
    assert owner.value("SELECT card FROM t WHERE amount > '50'") == "0001"


def test_fields_whose_names_clash_all_keep_their_values(owner):
    owner.put([{"a": {"b": 1}, "a_b": 2, "A_B": 3, "_rowid_": 4, "": 5, "x\0y": 6}])
    result = owner.ask("SELECT * FROM t").result
    named = {name: value for (name, _), value in zip(result.columns, result.rows[0], strict=True)}
    assert named == {"a_b": 2, "A_B_2": 3, "_rowid__2": 4, "_": 5, "x_y": 6, "a_b_3": 1}


def test_names_are_never_part_of_a_statements_syntax(owner):
    name = "x\"); DROP TABLE t; --'/🙂?"
    owner.put([{name: name, "order": 1}], collection=name)
    quoted = '"' + name.replace('"', '""') + '"'
    assert owner.rows(f'SELECT {quoted}, "order" FROM {quoted}') == [[name, 1]]
    assert quoted in owner.describe()


def test_fields_past_the_most_columns_are_kept_as_json(owner):
    owner.put([{"id": 1, "by_day": {f"d{n}": n for n in range(3 * MOST_FIELDS)}}])
    assert owner.rows("SELECT by_day_d5, _other_fields ->> 'by_day_d2999' FROM t") == [[5, 2999]]
    assert len(json.loads(owner.value("SELECT _other_fields FROM t"))) == 2 * MOST_FIELDS + 2
    assert "more columns" in owner.describe()


def test_records_without_fields_are_counted(owner):
    owner.put([{}, {}])
    owner.put([{"a": 1}])
    assert owner.rows("SELECT * FROM t") == [[None], [None], [1]]


NAMES = st.sampled_from(["a", "A", "a_a", "name", "rowid", "", "\"'\n", "_no_fields", "_other_fields"])
LEAVES = st.sampled_from([None, True, 0, 2**60, 10**400, -0.5, 1e300, "", "x y", "2024-01-31", "[1]", "\0"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=5)


@settings(max_examples=20)
@given(st.lists(st.lists(st.dictionaries(NAMES, VALUES), max_size=3), min_size=1, max_size=3))
def test_any_records_that_are_accepted_can_be_described_and_queried(new_owner, batches):
    owner = new_owner()
    for number, batch in enumerate(batches):
        owner.put([record | {"k": f"{number}.{n}"} for n, record in enumerate(batch)], key_field="k")
        owner.delete([f"{number - 1}.0"])
    count = owner.records.collections(owner.name)[0].record_count
    assert len(owner.rows("SELECT * FROM t")) == count
    assert f"Table t: {count} row" in owner.describe()
    with owner.journal.read() as connection:
        assert lacking_phrases(connection, owner.user.key) == []
