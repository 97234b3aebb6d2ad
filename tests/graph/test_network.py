from itertools import combinations

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from harkback_graph.network import Network
from tests.graph.linked_turns import graph_of, linked, names_of, node_of

TURNS = st.lists(st.lists(st.sampled_from("ABCDEFGHI"), min_size=1, max_size=3), min_size=1, max_size=10)


def both_graphs(turns):
    graph = graph_of(*(linked(number, *names) for number, names in enumerate(turns, 1)))
    reference = nx.Graph()
    for names in turns:
        nodes = {node_of(graph, name) for name in names}
        reference.add_nodes_from(nodes)
        reference.add_edges_from(combinations(nodes, 2))
    return graph, reference


@given(TURNS, st.integers(1, 4))
def test_neighbours_are_those_that_networkx_finds(turns, degrees):
    graph, reference = both_graphs(turns)
    start = node_of(graph, turns[0][0])

    found = Network(graph, clock=abs).neighbourhood(start, degrees, limit=50)

    assert found.distances == nx.single_source_shortest_path_length(reference, start, degrees)
    assert found.total == len(found.distances) - 1
    assert all(reference.has_edge(*tie) for tie in found.ties)


@given(TURNS, st.integers(1, 4))
def test_paths_are_the_shortest_that_networkx_finds_and_those_one_longer(turns, degrees):
    graph, reference = both_graphs(turns)
    start, goal = node_of(graph, turns[0][0]), node_of(graph, turns[-1][-1])
    every = list(nx.all_simple_paths(reference, start, goal, degrees))
    shortest = min(map(len, every), default=0)

    found = Network(graph, clock=abs).paths(start, goal, degrees, limit=1000)

    assert sorted(found) == sorted(path for path in every if len(path) <= shortest + 1)
    assert [len(path) for path in found] == sorted(map(len, found))


def test_a_path_and_a_short_list_of_neighbours_prefer_a_rare_entity_to_a_hub():
    busy = [linked(number, "Hub", f"Other{number}") for number in range(10, 60)]
    ways = [linked(1, "Ana", "Hub"), linked(2, "Hub", "Cy"), linked(3, "Ana", "Bo"), linked(4, "Bo", "Cy")]
    graph = graph_of(*ways, *busy)
    network, ana = Network(graph, clock=abs), node_of(graph, "Ana")

    assert names_of(graph, network.paths(ana, node_of(graph, "Cy"), 4, limit=1)[0]) == ["Ana", "Bo", "Cy"]
    around = network.neighbourhood(ana, 2, limit=1)
    assert (names_of(graph, around.distances), around.total) == (["Ana", "Bo"], 53)


def test_a_turn_with_thousands_of_names_gives_each_only_a_few_edges():
    graph = graph_of(linked(1, *(f"Name{number}" for number in range(3000))))

    assert len(Network(graph, clock=abs).pairs_among(range(3000))) < 3000 * 10
