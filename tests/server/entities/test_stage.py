import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harkback import HarkbackError, Turn
from harkback.v1.linking_pb2 import MentionPlace
from harkback_server.embedded import embedded


def tell(client, user, *calls):
    """One call for each text."""
    for text in calls:
        client.remember(user, text, Turn(text, id="t"))
    client.flush(user)


def ids(client, user):
    """Entity ids by mention text."""
    return {mention.text: mention.entity_id for mention in client.list_mentions(user)}


def groups(client, user):
    by_entity = {}
    for mention in client.list_mentions(user):
        by_entity.setdefault(mention.entity_id, []).append((mention.call_id, mention.text, mention.type))
    return list(by_entity.values())


def test_parallel_calls_about_one_doctor_make_one_entity(client, user):
    with ThreadPoolExecutor(5) as threads:
        list(threads.map(lambda call: client.remember(user, f"c{call}", "I saw Dr Okafor."), range(5)))
    client.flush(user)
    mentions = list(client.list_mentions(user))
    assert len(mentions) == 5
    assert len({mention.entity_id for mention in mentions}) == 1


def test_a_person_is_found_under_either_spelling(client, user):
    tell(client, user, "siobhan rang", "i owe shivon a call", "my sister siobhan is coming")
    [entity] = {ids(client, user)[text] for text in ("siobhan", "shivon", "my sister")}
    assert [next(client.find_entities(user, name)).id for name in ("siobhan", "shivon")] == [entity, entity]


def test_forgetting_a_turn_undoes_the_merge_that_it_taught(client, user):
    tell(client, user, "My brother rang.", "Kofi rang.", "Kofi is my brother.")
    assert len(set(ids(client, user).values())) == 1
    client.forget(user, call_id="Kofi is my brother.", whole_call=True)
    client.flush(user)
    found = ids(client, user)
    assert found["My brother"] != found["Kofi"]


def test_after_a_forget_the_links_are_those_of_a_history_that_never_had_the_turn(client, user):
    story = [
        "My mum rang.",
        "Rosa rang.",
        "My mum Rosa fell.",
        "We met Tam Gill.",
        "Tam rang.",
        "rosa and tam came",
    ]
    forgotten = [story[2], story[3]]
    tell(client, user, *story)
    for text in forgotten:
        client.forget(user, call_id=text, whole_call=True)
    client.flush(user)
    tell(client, f"{user}-2", *(text for text in story if text not in forgotten))
    assert groups(client, user) == groups(client, f"{user}-2")


def test_an_entity_keeps_its_id_and_name_when_its_first_mention_is_forgotten(client, user):
    tell(client, user, "Kofi rang.", "Kofi left.")
    entity = ids(client, user)["Kofi"]
    client.rename_entity(user, entity, "Kofi Mensah")
    client.forget(user, call_id="Kofi rang.", whole_call=True)
    client.flush(user)
    assert client.get_entity(user, entity).entity.name == "Kofi Mensah"


def test_later_mentions_follow_an_alias_and_a_split(client, user):
    tell(client, user, "Margit rang.", "caitlin rang", "kaitlyn rang")
    found = ids(client, user)
    client.add_alias(user, found["Margit"], "The Duchess")
    new = client.split_entity(user, found["caitlin"], text="Kaitlyn").entity_id
    tell(client, user, "the duchess came round", "kaitlyn came round")
    later = ids(client, user)
    assert (later["the duchess"], later["kaitlyn"], later["caitlin"]) == (
        found["Margit"],
        new,
        found["caitlin"],
    )


def test_corrections_hold_through_a_relink_a_rebuild_and_a_new_parser(tmp_path):
    with embedded(tmp_path) as client:
        tell(client, "u", "Wiremu rang.", "Billy rang.", "I met Sam.", "I paid Sam.")
        found = ids(client, "u")
        client.merge_entities("u", found["Billy"], found["Wiremu"])
        client.split_entity("u", found["Sam"], [MentionPlace(call_id="I met Sam.", turn_id="t")])
        client.rename_entity("u", found["Billy"], "Wiremu Tane")
        corrected = list(client.list_mentions("u"))
        assert [mention.entity_id for mention in corrected[:2]] == [found["Billy"]] * 2
        assert corrected[2].entity_id != corrected[3].entity_id
        client.relink("u")
        client.flush("u")
        assert list(client.list_mentions("u")) == corrected
    shutil.rmtree(tmp_path / "graph")
    with embedded(tmp_path, entities={"model": "not_installed"}) as client:
        client.flush("u")
        assert [one.entity_id for one in client.list_mentions("u")] == [one.entity_id for one in corrected]
        assert client.get_entity("u", found["Billy"]).entity.name == "Wiremu Tane"
        assert "not_installed is not installed" in " ".join(client.status().problems)


def test_a_correction_that_makes_no_sense_is_refused_with_its_cause(client, user):
    tell(client, user, "Kofi rang.")
    entity = ids(client, user)["Kofi"]
    for correct, cause in [
        (lambda: client.merge_entities(user, entity, entity), "two different"),
        (lambda: client.merge_entities(user, entity, "9" * 19), "no entity with the id"),
        (lambda: client.merge_entities("someone-else", entity, "7"), "no entity with the id"),
        (lambda: client.split_entity(user, entity, text="Kofi"), "leave at least one"),
        (lambda: client.split_entity(user, entity, [MentionPlace(turn_id="none")]), "not a mention"),
        (lambda: client.rename_entity(user, entity, "?!"), "a letter or a digit"),
    ]:
        with pytest.raises(HarkbackError, match=cause):
            correct()


def test_the_command_line_merges_splits_and_relinks(client, cli, user):
    tell(client, user, "Wiremu rang.", "Billy rang.")
    found = ids(client, user)
    assert cli("merge", "-u", user, *found.values()).returncode == 0
    assert len(set(ids(client, user).values())) == 1
    new = cli("split", "-u", user, found["Wiremu"], "--call", "Billy rang.").stdout.split()[-1].rstrip(".")
    assert cli("relink", "-u", user).stdout == "Relinked 1 user.\n"
    assert ids(client, user) == {"Wiremu": found["Wiremu"], "Billy": new}
