from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback_graph.kuzu_store import KuzuStore, Progress, Update
from harkback_graph.tables import tabulate_links
from tests.graph.linked_turns import linked, linked_turns


def contents(links):
    tables = (links.mentions, links.relations, links.labels)
    return [sorted(tuple(row.values()) for row in table.to_pylist()) for table in tables]


def update(user_key, turns=(), removed=(), episodes=(), is_first=False):
    held = Progress(version=3, seq=9, links=7, episodes=1, newest=99)
    episodes = [(numbers, "A title", 1, 2) for numbers in episodes]
    return Update(user_key, Progress() if is_first else held, held, tabulate_links(turns), removed, episodes)


@pytest.mark.parametrize("bulk", [False, True])
def test_users_with_the_same_ids_keep_their_own_links_and_progress_across_a_restart(tmp_path, bulk):
    ours = [linked(1, "Ana", "Bo", relations=[("Ana", "sister_of", "I")], labels=[("Bo", "Robert")])]
    theirs = [linked(1, "Ana=Anastasia"), linked(2)]
    with closing(KuzuStore(tmp_path / "graph", bulk=bulk)) as store:
        store.write([update(1, ours, is_first=True), update(2, theirs, episodes=[[1, 2]], is_first=True)])

    with closing(KuzuStore(tmp_path / "graph")) as store:
        assert contents(store.load(1)) == contents(tabulate_links(ours))
        assert contents(store.load(2)) == contents(tabulate_links(theirs))
        assert contents(store.load(3)) == [[], [], []]
        assert store.progress() == dict.fromkeys([1, 2], update(1).after)
        assert store.counts()["PART_OF"] == 2


@pytest.mark.parametrize("count", [3, 4, 5])
def test_a_long_history_is_loaded_in_parts_with_nothing_lost_between_them(tmp_path, monkeypatch, count):
    monkeypatch.setattr("harkback_graph.kuzu_store._TURNS_LOADED_AT_ONCE", 2)
    turns = [linked(number, "Ana") for number in range(1, count + 1)]
    with closing(KuzuStore(tmp_path / "graph")) as store:
        store.write([update(1, turns, is_first=True)])
        assert contents(store.load(1, newest=count)) == contents(tabulate_links(turns))


def test_an_episode_gives_way_to_one_that_shares_a_turn_and_goes_with_any_of_its_turns(tmp_path):
    with closing(KuzuStore(tmp_path / "graph")) as store:
        store.write([update(1, [linked(n) for n in range(1, 7)], episodes=[[1, 2], [5, 6]], is_first=True)])
        store.write([update(1, episodes=[[1, 2, 3]])])
        assert (store.counts()["Episode"], store.counts()["PART_OF"]) == (2, 5)

        store.write([update(1, removed=[6])])
        assert (store.counts()["Episode"], store.counts()["PART_OF"]) == (1, 3)


NUMBERS = st.integers(1, 6)
CHANGES = st.tuples(st.lists(linked_turns(NUMBERS), max_size=4), st.lists(NUMBERS, max_size=2))


@settings(max_examples=4, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.dictionaries(st.integers(1, 2), CHANGES, min_size=1), st.booleans()), min_size=4)
)
def test_it_holds_the_latest_links_of_each_remaining_turn(tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("store") / "graph"
    expected = {1: {}, 2: {}}
    store = KuzuStore(path)
    for changes, restart in steps:
        store.write([update(key, turns, removed) for key, (turns, removed) in changes.items()])
        for key, (turns, removed) in changes.items():
            expected[key] = {number: turn for number, turn in expected[key].items() if number not in removed}
            expected[key] |= {turn.number: turn for turn in turns}
        store.checkpoint(log_bytes=2000)
        if restart:
            store.close()
            store = KuzuStore(path)
        for key, turns in expected.items():
            assert contents(store.load(key)) == contents(tabulate_links(list(turns.values())))
    store.close()
