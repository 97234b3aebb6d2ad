from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from harkback_graph import columns
from harkback_graph.entities import describe_entity
from harkback_graph.expansion import bridges_in, bridges_named_in, cross
from harkback_graph.search import find_entities, most_prominent, resolve_entity
from harkback_graph.tables import tabulate_links
from harkback_graph.user_graph import UserGraph
from tests.graph.linked_turns import graph_of, id_of, linked, linked_turns, names_of, node_of

NUMBERS = st.integers(1, 8)


@given(
    st.lists(
        st.tuples(st.lists(linked_turns(NUMBERS), max_size=4), st.lists(NUMBERS, max_size=2)), max_size=6
    )
)
def test_after_any_changes_it_is_what_its_remaining_turns_say(changes):
    columns._RECENT_ROWS, usual = 3, columns._RECENT_ROWS  # so that the indexes merge too
    graph, turns = UserGraph(), {}
    try:
        for added, removed in changes:
            graph.put(tabulate_links(added))
            graph.remove(removed)
            turns = {
                n: t for n, t in sorted((turns | {t.number: t for t in added}).items()) if n not in removed
            }
            mentions = [(turn.number, mention) for turn in turns.values() for mention in turn.mentions]
            counts = Counter(mention.entity for _, mention in mentions)

            assert {id for id in graph.ids.values if graph.node(id) is not None} == set(counts)
            for id, count in counts.items():
                node, numbers = graph.node(id), sorted({n for n, m in mentions if m.entity == id})
                labels = [label for turn in turns.values() for label in turn.labels if label.entity == id]
                assert (graph.mention_counts[node], graph.turn_counts[node]) == (count, len(numbers))
                assert graph.turns_of(node).tolist() == numbers
                assert graph.entity(node) == describe_entity(
                    id, [m for _, m in mentions if m.entity == id], labels
                )
    finally:
        columns._RECENT_ROWS = usual


def test_a_spelling_goes_with_the_only_turn_that_used_it():
    graph = graph_of(linked(1, "Tam=Thomasina"), linked(2, "Tam"))
    assert names_of(graph, find_entities(graph, "thomasina")) == ["Thomasina"]

    graph.remove([1])

    assert graph.entity(node_of(graph, "Tam")).aliases == ()
    assert not len(find_entities(graph, "thomasina"))
    assert not bridges_named_in(graph, "how is Thomasina")


def test_search_puts_the_whole_name_before_a_word_of_one_and_that_before_a_part():
    graph = graph_of(linked(1, "Rosamund", "Rosamund", "Ambrosa", "Rosa Klein", "Rosa", "Bo"))

    assert names_of(graph, find_entities(graph, " ROSA ")) == ["Rosa", "Rosa Klein", "Rosamund", "Ambrosa"]


def test_search_falls_back_on_spelling_and_sound_but_never_for_a_number():
    graph = graph_of(linked(1, "Siobhan", "Okafor", "Flat 214"))

    assert names_of(graph, find_entities(graph, "okafour")) == ["Okafor"]
    assert names_of(graph, find_entities(graph, "shivon")) == ["Siobhan"]
    assert resolve_entity(graph, "Flat 215") is None
    assert resolve_entity(graph, str(id_of("Okafor"))) == node_of(graph, "Okafor")


def test_everyday_nouns_are_found_only_on_request():
    graph = graph_of(linked(1, "kettle", "Ana"), linked(2, "kettle"))

    assert names_of(graph, most_prominent(graph)) == names_of(graph, find_entities(graph, "")) == ["Ana"]
    assert names_of(graph, find_entities(graph, "", include_weak=True)) == ["kettle", "Ana"]
    assert names_of(graph, find_entities(graph, "", types={"thing"}, include_weak=True)) == ["kettle"]


def test_a_hop_reads_only_the_latest_few_turns_of_a_hub():
    graph = graph_of(*(linked(number, "Ana") for number in range(1, 9001)))
    graph.put(tabulate_links([linked(9001, "Ana")]))

    [bridge] = bridges_in(graph, 1)

    assert bridge.turn_count == 9001
    assert list(cross(graph, bridge.node)) == list(range(8986, 9002))
