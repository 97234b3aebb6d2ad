import json
from itertools import count, islice

import pytest

from harkback import HarkbackError
from harkback.v1 import linking_pb2 as pb


def spans(result):
    return {mention.text: mention for mention in result.mentions}


def test_a_batch_links_its_texts_to_each_other_and_reports_a_bad_one(client):
    first, bad, last = client.link_entities(["🙂 Dr Okafor rang.", "x" * 200_001, "doctor okafor is away"])
    assert "limits.turn_characters" in bad.error
    assert (first.mentions[0].start, first.mentions[0].type) == (2, "person")
    assert first.mentions[0].entity_id == last.mentions[0].entity_id
    assert last.index == 2


def test_linking_against_a_user_gives_their_ids_and_stores_nothing(client, user):
    client.remember(user, "call", "My sister Siobhan sails.")
    client.flush(user)
    [result] = client.link_entities(["shivon met keiko"], user_id=user)
    known, new = spans(result)["shivon"], spans(result)["keiko"]
    assert (known.entity_id, known.entity_name) == (next(client.list_mentions(user)).entity_id, "Siobhan")
    assert (known.origin, new.origin) == (pb.ENTITY_ORIGIN_USER, pb.ENTITY_ORIGIN_BATCH)
    assert len(list(client.list_turns(user))) == 1


def test_stored_texts_get_the_stored_ids_and_are_stored_once(client, user):
    for _ in range(2):
        results = list(client.link_entities(["Kofi rang.", "Kofi left."], user_id=user, store=True))
    stored = [mention.entity_id for mention in client.list_mentions(user)]
    assert [result.mentions[0].entity_id for result in results] == stored


async def test_the_async_client_links_against_a_catalogue(async_client):
    catalogue = [{"id": "sku-1", "name": "Aurora Kettle", "type": "appliance", "aliases": ["AK-200"]}]
    [result] = [
        one async for one in async_client.link_entities(["is the ak 200 in stock"], catalogue=catalogue)
    ]
    mention = spans(result)["ak 200"]
    assert (mention.entity_id, mention.entity_name, mention.type) == ("sku-1", "Aurora Kettle", "appliance")


def test_results_come_while_an_endless_stream_is_still_being_sent(client):
    results = client.link_entities(f"Kofi rang about order {number}." for number in count())
    assert [result.index for result in islice(results, 200)] == list(range(200))
    results.close()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"store": True}, "user_id: is required"),
        ({"user_id": "u", "catalogue": [{"id": "1", "name": "A"}]}, "not both"),
        ({"catalogue": [{"id": "1"}]}, r"catalogue\[0\].name"),
    ],
)
def test_options_that_cannot_work_are_refused(client, options, cause):
    with pytest.raises(HarkbackError, match=cause):
        list(client.link_entities(["Kofi rang."], **options))


def test_the_command_links_a_file_against_a_catalogue_and_goes_on_past_a_bad_row(cli, tmp_path):
    (tmp_path / "rows.jsonl").write_text(
        '{"id": 7, "text": "Ask Bex."}\n{oops\n\n{"text": "Rebecca Lin left."}\n'
    )
    (tmp_path / "staff.csv").write_text("id,name,type,aliases\ne1,Rebecca Lin,person,Bex|Becky\n")
    done = cli("link", tmp_path / "rows.jsonl", "--catalogue", tmp_path / "staff.csv")
    first, bad, last = map(json.loads, done.stdout.splitlines())
    assert (first["id"], first["mentions"][0]["entity_id"], last["mentions"][0]["entity_id"]) == (
        "7",
        "e1",
        "e1",
    )
    assert bad["error"]
    assert "rows.jsonl, line 2" in done.stderr
    assert done.returncode == 1
