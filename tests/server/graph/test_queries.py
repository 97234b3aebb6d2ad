import grpc
import pytest

from harkback import HarkbackError
from harkback_graph import cypher
from harkback_graph.kuzu_store import StoreError, throwaway_copy


def rows(client, user, query, **parameters):
    return [list(row) for row in client.query_graph(user, query, parameters).rows]


def test_a_query_joins_entities_turns_and_episodes(client, tiago):
    query = """
        MATCH (pill:Entity)-[:RELATES {predicate: 'prescribed_by'}]->(doctor),
            (doctor)<-[:MENTIONS]-(t:Turn)-[:PART_OF]->(e)
        WHERE pill.name = $pill
        RETURN doctor.name, t.said_at, e.call_id ORDER BY t.said_at DESC LIMIT $count;"""

    found = rows(client, tiago, query, pill="tamsulosin", count=1)

    assert found == [["Dr Achterberg", "2025-08-08T12:00:00+00:00", "2025-08-08"]]


def test_a_query_sees_no_other_user(client, tiago, user):
    client.remember(user, "call", "I saw Dr Okafor.")
    client.flush(user)

    assert rows(client, user, "MATCH (e:Entity {type: 'person'}) RETURN e.name") == [["Dr Okafor"]]


def test_refused_words_are_plain_text_inside_quotes_and_parameters(client, tiago):
    query = r"RETURN 'it\'s; LOAD // this' AS `call`, $text, 9007199254740993"

    assert rows(client, tiago, query, text="') DELETE") == [
        ["it's; LOAD // this", "') DELETE", "9007199254740993"]
    ]


@pytest.mark.parametrize(
    "query",
    [
        "LOAD FROM '{file}' RETURN *",
        "MATCH (e:Entity) WITH e LIMIT 1 lOaD FROM '{file}' RETURN *",
        "UNWIND [1] AS x CALL read_csv_serial('{file}') RETURN *",
        "COPY (MATCH (e:Entity) RETURN e.name) TO '{file}.out.csv'",
        "RETURN 1; EXPORT DATABASE '{file}.out'",
        "RETURN 1 /* ' */ UNION LOAD FROM '{file}' RETURN * // '",
        "EXPLAIN COPY Entity FROM '{file}'",
        "ATTACH '{file}' AS other (dbtype kuzu)",
        "MATCH (e:Entity) SET e.name = 'x'",
        "MATCH (e:Entity) DETACH DELETE e",
        "RETURN 'unclosed",
        "MATCH (e:Nothing) RETURN e",
    ],
)
def test_a_query_that_does_more_than_read_the_graph_is_refused(client, tiago, tmp_path, query):
    file = tmp_path / "own.csv"
    file.write_text("word\nprivate\n")

    with pytest.raises(HarkbackError, match=r"^cypher: ") as raised:
        client.query_graph(tiago, query.replace("{file}", str(file)))

    assert raised.value.code == grpc.StatusCode.INVALID_ARGUMENT
    assert "private" not in raised.value.message
    assert list(tmp_path.iterdir()) == [file]


def load_without_screening(path):
    with throwaway_copy("RETURN 1", {}, 64) as copy:
        query = f"LOAD FROM '{path}' (header=true) RETURN *"
        usual = copy.rows(query)
        with cypher._no_files():
            try:
                return usual, copy.rows(query)
            except StoreError:
                return usual, "refused"


def test_behind_the_screening_the_system_refuses_files_too(running, tmp_path):
    (tmp_path / "own.csv").write_text("word\nprivate\n")

    found = running.service.sandbox.run(
        load_without_screening, tmp_path / "own.csv", seconds=30, memory_mib=512
    )

    assert found == ([["private"]], "refused")


def test_the_reply_says_when_rows_were_left_out(client, tiago):
    result = client.query_graph(tiago, "UNWIND range(1, 1001) AS n RETURN n")

    assert (len(result.rows), result.truncated, result.columns[0].type) == (1000, True, "INT64")


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (a), (b), (c), (d), (e), (f) "
        "WHERE a.call_id + b.call_id + c.call_id < d.name + e.name + f.name RETURN count(*)",
        "RETURN size(range(1, 900000000))",
    ],
)
def test_a_runaway_query_is_stopped_and_the_next_one_runs(client, tiago, query):
    with pytest.raises(HarkbackError, match="limit") as raised:
        client.query_graph(tiago, query)

    assert raised.value.code == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert rows(client, tiago, "RETURN 1") == [[1]]
