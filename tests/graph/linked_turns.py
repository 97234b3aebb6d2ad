"""Linked turns for tests of the graph, written by name or drawn at random."""

import zlib

from hypothesis import strategies as st

from harkback_graph.entities import SPEAKER, Form, Label, LinkedTurn, Mention, Relation
from harkback_graph.tables import tabulate_links
from harkback_graph.user_graph import UserGraph


def id_of(name):
    return SPEAKER if name == "I" else zlib.crc32(name.encode()) + 1


def linked(number, *names, relations=(), labels=()):
    """A lower-case name is an everyday noun. "Tam=Thomas" is the entity Tam, here called Thomas."""
    mentions = []
    for place, name in enumerate(names):
        entity, text = name.split("=")[0], name.split("=")[-1]
        kind, confidence = ("thing", 0.25) if name.islower() else ("person", 0.75)
        start = 20 * place
        mentions.append(
            Mention(id_of(entity), start, start + len(text), text, text.lower(), kind, Form.NAME, confidence)
        )
    return LinkedTurn(
        number,
        tuple(mentions),
        tuple(Relation(id_of(subject), predicate, id_of(object)) for subject, predicate, object in relations),
        tuple(Label(id_of(name), text, True, number) for name, text in labels),
    )


def graph_of(*turns):
    graph = UserGraph()
    graph.put(tabulate_links(turns))
    return graph


def node_of(graph, name):
    return graph.node(id_of(name))


def names_of(graph, nodes):
    return [graph.entity(int(node)).name for node in nodes]


@st.composite
def linked_turns(draw, numbers):
    names = draw(st.lists(st.sampled_from(["Ana", "Bo", 'Cy=O\'Neil \\ "é" 🙂', "Di", "kettle"]), max_size=3))
    entities = [name.split("=")[0] for name in names]
    relations = [("I", "knows", name) for name in entities[:1] if draw(st.booleans())]
    labels = [(name, "Renamed") for name in entities[:1] if draw(st.booleans())]
    return linked(draw(numbers), *names, relations=relations, labels=labels)
