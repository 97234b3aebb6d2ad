"""The turns that go through the real models, and all that the service kept for them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace
from sqlalchemy import Connection

from harkback_graph.entities import LinkedTurn
from harkback_server.episodes.episode import Episode
from harkback_server.evaluation.loading import load, user_id_of
from harkback_server.evaluation.recall_set import RecallSet, find_recall_sets, read_recall_set
from harkback_server.journal.episodes import changed_episodes
from harkback_server.journal.links import links_between
from harkback_server.journal.outputs import read_outputs
from harkback_server.journal.turns import list_turns
from harkback_server.journal.users import find_user
from harkback_server.language.analysis import Analysis, decode_analysis
from harkback_server.service import Service
from harkback_server.settings import load_settings
from harkback_server.turns import DEFAULT_TENANT, Turn, UserName
from tests.servers import Server

_FILLER_USERS = 16
_SPOKEN_CHARACTERS = {"user": 200, "agent": 100, "tool": 100}  # typed chats are cut to the length of speech


@dataclass(frozen=True, slots=True)
class SeedTurn:
    turn: Turn
    analysis: Analysis
    parse: bytes
    links: LinkedTurn


@dataclass(frozen=True, slots=True)
class SeedCall:
    user: str
    turns: Sequence[SeedTurn]
    episodes: Sequence[Episode]


@dataclass(frozen=True, slots=True)
class Seed:
    labelled: Sequence[SeedCall]  # questions are about these
    filler: Sequence[SeedCall]


def labelled_sets(data: Path) -> list[RecallSet]:
    return [read_recall_set(path) for path in find_recall_sets([data / "locomo", data / "voice"])]


def filler_sets(data: Path) -> list[RecallSet]:
    return [
        _cut_short(read_recall_set(path)) for path in find_recall_sets([data / "longmemeval"])[:_FILLER_USERS]
    ]


def index_seed(data: Path, folder: Path) -> Seed:
    """The folder is kept, so the models run again only when their fingerprints change."""
    groups = labelled_sets(data), filler_sets(data)
    with Server(folder).start() as server, server.client(timeout=3600) as client:
        for recall_set in (*groups[0], *groups[1]):
            load(client, recall_set)
        client.flush()
    with (
        closing(Service(load_settings(flags={"data": folder}))) as service,
        service.journal.read() as connection,
    ):
        return Seed(
            *([call for each in sets for call in _calls(service, connection, each)] for sets in groups)
        )


def _cut_short(recall_set: RecallSet) -> RecallSet:
    def spoken(text: str, most: int) -> str:
        return text if len(text) <= most else text[:most].rpartition(" ")[0] + "."

    calls = (
        replace(
            call, turns=tuple(replace(t, text=spoken(t.text, _SPOKEN_CHARACTERS[t.role])) for t in call.turns)
        )
        for call in recall_set.calls
    )
    return replace(recall_set, calls=tuple(calls))


def _calls(service: Service, connection: Connection, recall_set: RecallSet) -> Iterator[SeedCall]:
    user = find_user(connection, UserName(DEFAULT_TENANT, user_id_of(recall_set)))
    assert user
    analyses = dict(read_outputs(connection, user.key, service.spaces.active.analysis.name, 0, user.seq))
    parses = dict(read_outputs(connection, user.key, service.parse.name, 0, user.seq))
    links = {each.number: each for each in links_between(connection, user.key, 0, user.seq)}
    turns, episodes = defaultdict(list), defaultdict(list)
    for turn in list_turns(connection, user.key):
        n = turn.number
        turns[turn.call_id].append(
            SeedTurn(turn, decode_analysis(analyses[n]), parses[n], links.get(n, LinkedTurn(n)))
        )
    for _, episode in changed_episodes(connection, user.key, 0):
        episodes[episode.call_id].append(episode)
    return (SeedCall(recall_set.user, turns[call_id], episodes[call_id]) for call_id in turns)
