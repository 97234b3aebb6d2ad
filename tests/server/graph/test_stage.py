"""A stage of the test's own, in its own folder, projects a service's journal."""

import shutil
from contextlib import closing
from unittest.mock import Mock

import pytest

from harkback import Client
from harkback_graph.kuzu_store import KuzuStore, StoreError
from harkback_server.embedded import RunningService
from harkback_server.graph import stage as stage_module
from harkback_server.graph import view as view_module
from harkback_server.graph.settings import GraphSettings
from harkback_server.graph.stage import GraphStage
from harkback_server.graph.view import GraphView
from harkback_server.journal.users import find_user
from harkback_server.settings import load_settings
from harkback_server.turns import DEFAULT_TENANT, UserName
from tests.servers import files_holding


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    settings = load_settings(flags={"data": tmp_path_factory.mktemp("data")})
    with closing(RunningService(settings)) as running, Client(running.address) as client:
        yield running.service, client


@pytest.fixture
def say(own, user):
    def say(call_id, text):
        own[1].remember(user, call_id, text)
        own[1].flush(user)

    say("first", "My sister Maeve lives in Cork.")
    return say


@pytest.fixture
def open_stage(own, tmp_path):
    service = own[0]
    return lambda: closing(
        GraphStage(service.journal, service.workers, GraphSettings(), tmp_path, [service.link])
    )


@pytest.fixture
def look(own, user, monkeypatch):
    monkeypatch.setattr("harkback_server.graph.stage._FEWEST_WORTH_A_QUERY", 0)

    def look(stage):
        """The names in a cold load, and those that Kuzu itself holds."""
        with own[0].journal.read() as connection:
            found = find_user(connection, UserName(DEFAULT_TENANT, user))
            view, stored = GraphView(stage.load), stage.load(found, wait=True)
            view.catch_up(connection, found)
        in_view = {view.mention(row).text for row in view.mentions.live_rows()}
        return in_view, set(stored[1].mentions["text"].to_pylist()) if stored else None

    return look


FIRST = {"My sister", "Maeve", "Cork"}


def test_a_cold_load_reads_kuzu_and_takes_only_the_rest_from_the_journal(say, open_stage, look, monkeypatch):
    with open_stage() as stage:
        stage.tick()
        say("second", "I saw Dr Okafor.")
        from_journal = Mock(wraps=view_module.tabulate_links)
        monkeypatch.setattr(view_module, "tabulate_links", from_journal)

        assert look(stage) == (FIRST | {"Dr Okafor"}, FIRST)
        assert "Maeve" not in str(from_journal.call_args_list)


def test_after_a_restart_it_catches_up_with_what_was_said_and_forgotten(own, user, say, open_stage, look):
    with open_stage() as stage:
        stage.tick()
    say("second", "I saw Dr Okafor.")
    own[1].forget(user, call_id="first", whole_call=True)

    with open_stage() as stage:
        assert look(stage) == ({"Dr Okafor"}, FIRST)
        stage.tick()
        assert look(stage) == ({"Dr Okafor"}, {"Dr Okafor"})


@pytest.mark.parametrize("damage", ["deleted", "truncated", "overwritten", "truncated in a crash"])
def test_a_damaged_store_is_built_again_and_reads_go_on_meanwhile(say, open_stage, look, tmp_path, damage):
    with open_stage() as stage:
        stage.tick()
    file = tmp_path / "live" / "graph.kuzu"
    if damage == "deleted":
        shutil.rmtree(file.parent)
    else:
        data = file.read_bytes()
        file.write_bytes(data[:9000] + bytes(len(data) - 9000) if damage == "overwritten" else data[:9000])
    if "crash" in damage:
        file.with_name("closed").unlink()

    with open_stage() as stage:
        assert look(stage) == (FIRST, None)
        stage.tick()
        assert look(stage) == (FIRST, FIRST)


def test_a_store_that_fails_in_use_is_replaced(say, open_stage, look, monkeypatch):
    with open_stage() as stage:
        stage.tick()
        with monkeypatch.context() as patch:
            patch.setattr(KuzuStore, "load", Mock(side_effect=StoreError))
            assert look(stage) == (FIRST, None)

        stage.settle([])
        assert look(stage) == (FIRST, FIRST)


def test_a_purge_in_a_child_process_leaves_no_byte_of_what_was_forgotten(
    own, user, say, open_stage, look, tmp_path, monkeypatch
):
    monkeypatch.setattr(stage_module, "_BATCH", 1)
    say("second", "I saw Dr Zanzibar.")
    with open_stage() as stage:
        stage.tick()
        assert files_holding(tmp_path, "Zanzibar")
        own[1].forget(user, call_id="second", whole_call=True)

        stage.purge()

        assert not files_holding(tmp_path, "Zanzibar")
        assert look(stage) == (FIRST, FIRST)


def test_a_check_notices_links_that_differ_from_the_journal(own, user, say, open_stage):
    with own[0].journal.read() as connection:
        found = find_user(connection, UserName(DEFAULT_TENANT, user))
    with open_stage() as stage:
        assert not stage.disagrees(found.key, found.seq)

        stage._store._session.run("MATCH ()-[m:MENTIONS {text: 'Cork'}]->() DELETE m")
        assert stage.disagrees(found.key, found.seq)

        stage.rebuild()
        assert not stage.disagrees(found.key, found.seq)


def test_a_store_with_a_user_whom_the_journal_lacks_is_not_trusted(own, user, say, open_stage, look):
    own[1].remember(f"{user}-other", "call", "I saw Dr Okafor.")
    own[1].flush(f"{user}-other")
    with open_stage() as stage:
        stage.tick()
    own[1].delete_user(f"{user}-other")

    with open_stage() as stage:
        assert look(stage) == (FIRST, None)


def test_a_load_that_kuzu_has_no_room_for_comes_from_the_journal_and_is_no_damage(
    say, open_stage, look, monkeypatch
):
    with open_stage() as stage:
        stage.rebuild()
        with monkeypatch.context() as full:
            full.setattr(KuzuStore, "load", Mock(side_effect=StoreError("Buffer manager exception: full")))
            in_view, stored = look(stage)
        assert "Maeve" in in_view
        assert stored is None
        assert look(stage) == (in_view, in_view)
