import io
import json

import grpc
import networkx as nx
import pytest

from harkback import HarkbackError, Turn, to_networkx
from harkback.exchange import Exchange
from harkback.v1 import graph_pb2 as pb


def sentences(graph):
    names = {entity.id: entity.name for entity in graph.entities}
    return {f"{names[edge.subject_id]} {edge.predicate} {names[edge.object_id]}" for edge in graph.edges}


def pages(client, request, response):
    while True:
        yield (page := client._single(Exchange(request, response)))
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def test_a_mention_is_placed_in_code_points(client, user):
    text = "🙂🙂 I saw Dr Okafor today."
    client.remember(user, "call", Turn(text, id="turn"))
    client.flush(user)

    [mention] = [each for each in client.list_mentions(user) if "Okafor" in each.text]

    assert (mention.call_id, mention.turn_id, text[mention.start : mention.end]) == (
        "call",
        "turn",
        "Dr Okafor",
    )


def test_small_pages_add_up_to_the_whole_list(client, tiago):
    mentions = pages(client, pb.ListMentionsRequest(user_id=tiago, page_size=7), pb.ListMentionsResponse)
    entities = pages(client, pb.FindEntitiesRequest(user_id=tiago, page_size=7), pb.FindEntitiesResponse)
    request = pb.GetTimelineRequest(user_id=tiago, entity="Fergal", page_size=1, newest_first=True)

    assert [each for page in mentions for each in page.mentions] == list(client.list_mentions(tiago))
    assert [each for page in entities for each in page.entities] == list(client.find_entities(tiago))
    newest_first = [each for page in pages(client, request, pb.GetTimelineResponse) for each in page.turns]
    assert newest_first == list(client.timeline(tiago, "Fergal"))[::-1]
    assert (newest_first[0].turn.call_id, newest_first[-1].turn.call_id) == ("2025-08-08", "2024-01-23")


def test_mentions_can_be_narrowed_to_an_entity_and_a_call(client, tiago):
    found = client.list_mentions(tiago, entity="Achterberg", call_id="2025-08-08")

    assert [(each.call_id, each.text) for each in found] == [("2025-08-08", "Dr Achterberg")]


def test_an_entity_is_found_by_its_description_with_dated_relations(client, tiago):
    found = client.get_entity(tiago, "my sister")

    assert (found.entity.name, found.entity.type) == ("Ines", "person")
    assert "Ines sister_of Caller" in sentences(found.relations)
    [edge] = [edge for edge in found.relations.edges if edge.predicate == "sister_of"]
    assert (edge.sources[0].call_id, edge.sources[0].turn_id) == ("2023-05-19", "0")
    assert edge.first_said_at.ToJsonString() == "2023-05-19T12:00:00Z"


def test_each_speaker_has_their_own_relations(client, user):
    turns = [Turn("I live in Galway.", speaker="Aoife"), Turn("I live in Galway too.", speaker="Bram")]
    client.remember(user, "call", turns)
    client.flush(user)

    relations = client.get_entity(user, "Galway").relations

    assert {sentence.split()[0] for sentence in sentences(relations)} == {"Aoife", "Bram"}


def test_neighbours_reach_as_many_degrees_as_asked(client, tiago):
    def distances(degrees):
        return {e.name: e.distance for e in client.neighbours(tiago, "Ines", degrees=degrees).graph.entities}

    assert "Quinta Velha" not in distances(1)
    assert distances(2).items() >= {"Ines": 0, "Rafael": 1, "Quinta Velha": 2}.items()


def test_a_path_has_its_entities_in_order_and_the_turn_behind_each_step(client, tiago):
    path = client.find_paths(tiago, "Porto", "Quinta Velha").paths[0]

    assert [entity.name for entity in path.entities] == ["Porto", "Ines", "Rafael", "Quinta Velha"]
    assert [edge.sources[0].call_id for edge in path.edges] == ["2023-05-19", "2023-05-19", "2024-08-30"]
    assert not client.find_paths(tiago, "Porto", "Quinta Velha", degrees=2).paths


def test_communities_keep_the_doctor_with_the_pill_and_apart_from_the_dog(client, tiago):
    groups = [{entity.name for entity in group.entities} for group in client.communities(tiago).communities]
    [medical] = [group for group in groups if "tamsulosin" in group]
    ranks = [entity.centrality for entity in client.central_entities(tiago, limit=5).entities]

    assert "Dr Achterberg" in medical
    assert "Pretzel" not in medical
    assert len(ranks) == 5
    assert ranks == sorted(ranks, reverse=True)


def test_both_exports_hold_the_same_graph(client, tiago):
    from_json = to_networkx(client.export_graph(tiago))
    from_graphml = nx.read_graphml(io.BytesIO(b"".join(client.export_graph(tiago, "graphml"))))

    def described(graph):
        return {
            (graph.nodes[a]["label"], kind, graph.nodes[b]["label"])
            for a, b, kind in graph.edges(data="predicate")
        }

    assert ("tamsulosin", "prescribed_by", "Dr Achterberg") in described(from_json)
    assert described(from_json) == described(from_graphml)


def test_markup_and_control_characters_in_a_name_leave_the_graphml_readable(client, user):
    client.remember(user, "call", Turn("My sister Maeve lives in Cork.", speaker='<a>&\x01"\u2028é'))
    client.flush(user)

    graph = nx.read_graphml(io.BytesIO(b"".join(client.export_graph(user, "graphml"))))

    assert '<a>&\ufffd"\u2028é' in dict(graph.nodes(data="label")).values()


def test_an_unknown_user_has_an_empty_graph(client, user):
    assert not list(client.list_mentions(user))
    assert not list(client.find_entities(user, "Ines"))
    assert not client.get_graph(user).graph.entities
    assert not client.communities(user).communities
    assert not client.central_entities(user).entities
    assert not to_networkx(client.export_graph(user))
    assert list(client.query_graph(user, "MATCH (e:Entity) RETURN count(*)").rows[0]) == [0]


@pytest.mark.parametrize(
    ("call", "code", "field"),
    [
        (lambda client, user: client.get_entity(user, "Zebedee Quux"), "NOT_FOUND", "entity"),
        (lambda client, user: client.get_entity(user, " "), "INVALID_ARGUMENT", "entity"),
        (lambda client, user: client.find_paths(user, "Ines", "9" * 30), "NOT_FOUND", "to_entity"),
        (lambda client, user: client.neighbours(user, "Ines", degrees=7), "INVALID_ARGUMENT", "degrees"),
        (lambda client, user: client.get_graph(user, limit=-1), "INVALID_ARGUMENT", "limit"),
        (lambda client, user: list(client.find_entities(user, "x" * 300)), "INVALID_ARGUMENT", "query"),
    ],
)
def test_a_bad_request_names_its_field(client, tiago, call, code, field):
    with pytest.raises(HarkbackError, match=f"^{field}: ") as raised:
        call(client, tiago)

    assert raised.value.code == grpc.StatusCode[code]


def test_a_forgotten_turn_is_gone_from_every_read_before_any_flush(client, user):
    client.remember(user, "kept", "My sister Maeve lives in Cork.")
    client.remember(user, "gone", "Maeve works at Zanzibar Tiles.")
    client.flush(user)
    assert "Zanzibar" in str(client.neighbours(user, "Maeve"))

    client.forget(user, call_id="gone", whole_call=True)

    reads = [
        list(client.list_mentions(user, include_weak=True)),
        list(client.find_entities(user, include_weak=True)),
        list(client.timeline(user, "Maeve")),
        list(client.export_graph(user)),
        client.get_entity(user, "Maeve"),
        client.neighbours(user, "Maeve", degrees=3),
        client.query_graph(user, "MATCH (n) RETURN n"),
    ]
    assert all("Maeve" in str(read) and "anzibar" not in str(read) for read in reads)

    client.delete_user(user)
    assert not list(client.list_mentions(user))


def test_the_command_line_shows_paths_rows_and_an_export(cli, tiago, tmp_path):
    assert "Ines > Rafael > Quinta Velha" in cli("graph", "paths", "my sister", "quinta", "-u", tiago).stdout

    query = "MATCH (e:Entity {name: $name}) RETURN e.type AS type, e.mention_count AS n"
    rows = cli("graph", "query", query, "-p", "name=tamsulosin", "-u", tiago).stdout
    assert rows.split() == ["type", "n", "medication", "2"]

    cli("graph", "export", tmp_path / "graph.json", "-u", tiago)
    assert "Pretzel" in {node["label"] for node in json.loads((tmp_path / "graph.json").read_text())["nodes"]}
