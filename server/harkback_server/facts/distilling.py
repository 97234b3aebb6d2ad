"""Turns a distiller's drafts into an episode's statements. It runs in a worker."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from harkback_server.episodes.episode import Episode
from harkback_server.facts.local_distiller import distil_locally
from harkback_server.facts.meaning import make_statement
from harkback_server.facts.settings import Bank
from harkback_server.facts.statement import Draft, Statement
from harkback_server.language.terms import terms
from harkback_server.logs import describe_failure
from harkback_server.turns import Turn

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Material:
    episode: Episode
    turns: Sequence[Turn]
    drafts: Sequence[Draft] | None = None  # an LLM's; None calls for the local distiller


def distil_episodes(
    materials: Sequence[Material], time_zone: str, banks: Mapping[str, Bank]
) -> list[Episode]:
    distilled = []
    for material in materials:
        try:
            distilled.append(_distil(material, time_zone, banks))
        except Exception as error:  # one episode must not hold up the rest; its turns can still be recalled
            log.error("an episode could not be distilled", extra=describe_failure(error))
            distilled.append(material.episode)
    return distilled


def sort_into_bank(draft: Draft, banks: Mapping[str, Bank]) -> Draft:
    """Moves it to the first bank that claims one of its words."""
    stems = set(terms(draft.claim))
    for name, bank in banks.items():
        if any(wanted and wanted <= stems for wanted in (set(terms(keyword)) for keyword in bank.keywords)):
            return replace(draft, bank=name)
    return draft


def _distil(material: Material, time_zone: str, banks: Mapping[str, Bank]) -> Episode:
    drafts = material.drafts
    if drafts is None:
        drafts = [sort_into_bank(draft, banks) for draft in distil_locally(material.turns, time_zone)]
    turns = {turn.number: turn for turn in material.turns}
    edited = [statement for statement in material.episode.statements if statement.edited]
    fresh = (make_statement(draft, turns[draft.sources[0]], time_zone) for draft in drafts)
    kept = {new.id: new for new in fresh if not any(_says_again(new, old) for old in edited)}
    return material.episode.with_statements([*edited, *kept.values()])


def _says_again(new: Statement, edited: Statement) -> bool:
    """Another distiller may word the same thing differently, and must not undo an edit by that."""
    ours, theirs = new.meaning.words, edited.meaning.words
    alike = new.meaning.key == edited.meaning.key or 2 * len(ours & theirs) > min(len(ours), len(theirs))
    return edited.written or (alike and not set(new.sources).isdisjoint(edited.sources))
