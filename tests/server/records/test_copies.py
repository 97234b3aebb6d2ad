import random

from harkback_server.journal.turns import read_changes
from harkback_server.journal.users import delete_user
from harkback_server.records.indexes import FEWEST_ROWS


def files_of(owner, folder):
    return list((folder / "copies" / str(owner.user.key)).glob("*"))


def bytes_of(files):
    return b"".join(path.read_bytes() for path in files if path.exists())


def test_a_copy_is_private(owner, folder):
    owner.put([{"id": 1}])
    paths = [folder / "copies", *(folder / "copies").rglob("*")]
    assert len(paths) > 3
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


def test_a_deleted_record_leaves_the_copy_before_the_reply(owner, folder):
    owner.put([{"id": 1, "shop": "kept"}, {"id": 2, "shop": "secret-shop"}, {"id": 3, "secret-field": 1}])
    assert b"secret-shop" in bytes_of(files_of(owner, folder))
    owner.delete(["2"])
    assert b"secret-shop" not in bytes_of(files_of(owner, folder))
    owner.delete(["3"])
    assert b"secret" not in bytes_of(files_of(owner, folder))
    assert owner.rows("SELECT * FROM t") == [[1, "kept"]]


def test_no_byte_of_a_deleted_record_stays_in_an_indexed_copy(owner, folder):
    rng = random.Random(1)

    def records(ids):
        return [
            {"id": n, "shop": f"{'GONE' if n % 3 else 'kept'}{rng.randrange(150)}", "v": 0.5} for n in ids
        ]

    owner.put(records(range(FEWEST_ROWS)))
    owner.rows("SELECT 1")
    owner.put(records(range(FEWEST_ROWS, 2 * FEWEST_ROWS)))
    gone = [str(n) for n in range(2 * FEWEST_ROWS) if n % 3]
    owner.delete(gone[::2])
    owner.delete(gone[1::2])
    assert b"GONE" not in bytes_of(files_of(owner, folder))
    assert owner.value("SELECT count(*) FROM t WHERE shop > ''") == 2 * FEWEST_ROWS - len(gone)


def test_a_dropped_collection_or_deleted_user_leaves_no_copy(owner, folder):
    owner.put([{"a": "secret"}], "dropped")
    owner.put([{"a": "kept"}])
    owner.records.drop(owner.name, "dropped")
    assert b"secret" not in bytes_of(files_of(owner, folder))
    assert owner.value("SELECT a FROM t") == "kept"
    key, files = owner.user.key, files_of(owner, folder)
    with owner.journal.write() as connection:
        delete_user(connection, key)
    owner.records.stage.drop_user(key)
    assert not files[0].parent.exists()
    assert owner.describe() == "This user has no records."


def test_another_nodes_copy_follows_writes_and_deletions(owner, open_records, folder):
    other = open_records("other")
    for n in (1, 2):
        owner.put([{"id": n, "shop": f"shop-{n}"}])
        assert other.query(owner.name, "SELECT max(id) FROM t", 100).result.rows == [[n]]
    before = owner.user.seq
    owner.delete(["2"])
    with owner.journal.read() as connection:
        other.stage.advance(owner.user, read_changes(connection, owner.user.key, before, before + 1))
    held = bytes_of((folder / "other").glob("*/*"))
    assert (b"shop-1" in held, b"shop-2" in held) == (True, False)


def test_copies_go_at_start_when_idle_and_at_stop(new_owner, open_records, folder):
    (folder / "brief" / "left-by-a-crash").mkdir(parents=True)
    owner = new_owner(open_records("brief", idle_seconds=1e-9))
    owner.put([{"id": 1}])
    owner.records.stage.tick()
    assert list((folder / "brief").iterdir()) == []
    assert owner.value("SELECT id FROM t") == 1
    owner.records.stage.close()
    assert not (folder / "brief").exists()


def test_an_upsert_changes_the_copy_in_place(owner, folder):
    owner.put([{"id": n, "v": 1} for n in range(1000)])
    with (folder / "copies" / str(owner.user.key) / "tables.sqlite").open("rb") as opened_before:
        owner.put([{"id": 5, "v": 2, "new": "marker"}])
        assert b"marker" in opened_before.read()
    assert owner.value("SELECT sum(v) FROM t") == 1001


def test_a_damaged_copy_is_loaded_again(owner, folder):
    owner.put([{"id": 1}])
    (folder / "copies" / str(owner.user.key) / "tables.sqlite").write_bytes(b"damaged" * 1000)
    assert owner.value("SELECT id FROM t") == 1


def test_indexes_survive_a_change_of_type_and_an_odd_date(owner):
    owner.put([{"id": n, "day": "2024-01-01", "shop": f"s{n % 4}", "v": 1} for n in range(FEWEST_ROWS)])
    assert owner.value("SELECT sum(v) FROM t WHERE shop = 's1'") == FEWEST_ROWS / 4
    owner.put([{"id": -1, "day": "now", "shop": "s1", "v": 1}])
    assert owner.value("SELECT sum(v) FROM t WHERE shop = 's1'") == FEWEST_ROWS / 4 + 1
    owner.put([{"id": -1, "shop": 7, "v": 0.5}])
    assert owner.value("SELECT sum(v) FROM t WHERE shop IN ('s1', 7)") == FEWEST_ROWS / 4 + 0.5
