"""Gives each span of one turn its entity."""

from collections.abc import Iterable, Sequence

from harkback_graph.entities import (
    SPEAKER,
    THING,
    Form,
    Gender,
    LinkedTurn,
    Mention,
    Relation,
    entity_id,
    is_split_off,
)
from harkback_graph.linking.by_name import Claim, choose_by_name
from harkback_graph.linking.by_role import choose_by_role
from harkback_graph.linking.profiles import Profile
from harkback_graph.linking.scene import Scene
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import ME, NOBODY, YOU, Span
from harkback_graph.mentions.roles import BEINGS, role_in
from harkback_graph.text.lexicon import is_distinctive
from harkback_graph.text.words import singular

_WEAKEST_TERM = 0.2
_MOST_CONTEXT = 24  # keys; a long turn says little about any one name in it
_GREETINGS = {"hi", "hey", "hello", "thanks", "bye", "morning", "evening", "afternoon", "dear"}


def context_of(mentions: Iterable[Mention | Span]) -> set[str]:
    keys = [
        mention.key
        for mention in mentions
        if mention.form != Form.PRONOUN and mention.confidence >= _WEAKEST_TERM
    ]
    return set(keys[:_MOST_CONTEXT])


class TurnLinks:
    def __init__(
        self, number: int, markup: Markup, scene: Scene, voice: str, listener: str, before: LinkedTurn | None
    ) -> None:
        self.merges: list[tuple[int, int]] = []  # pairs of entities that this turn shows to be one
        self._number = number
        self._markup = markup
        self._scene = scene
        self._profiles = scene.profiles
        self._owners = {ME: voice, NOBODY: voice, YOU: listener}
        self._earlier_ids = {mention.end: mention.entity for mention in before.mentions} if before else {}
        self._entities: dict[int, int] = {}  # by span's stop

    def resolve(
        self, parsed_relations: Sequence[tuple[int, str, int]]
    ) -> tuple[tuple[Mention, ...], tuple[Relation, ...]]:
        related = {stop for subject, _, target in parsed_relations for stop in (subject, target)}
        relations = list(parsed_relations)
        for group in _groups(self._markup.spans()):
            if len(group) > 1 or group[0].confidence >= _WEAKEST_TERM or group[0].stop in related:
                self._resolve(group)
                relations += [
                    (span.stop, f"{role.name.replace(' ', '_')}_of", span.owner)
                    for span in group
                    if span.form == Form.DESCRIPTION and (role := role_in(span.key))
                ]
        ids = self._entities | {ME: SPEAKER}
        linked = dict.fromkeys(
            Relation(ids[subject], predicate, ids[target])
            for subject, predicate, target in relations
            if subject in ids and target in ids and ids[subject] != ids[target]
        )
        return tuple(sorted(self._scene.mentions, key=lambda mention: (mention.start, mention.end))), tuple(
            linked
        )

    def _resolve(self, group: list[Span]) -> None:
        """The spans of a group are one entity."""
        pronoun = next((span for span in group if span.form == Form.PRONOUN), None)
        description = next((span for span in group if span.form == Form.DESCRIPTION), None)
        names = [span for span in group if span.form in (Form.NAME, Form.TERM)]
        owner = self._owner(description) if description else ""
        antecedent = self._scene.antecedent(pronoun.gender) if pronoun else None
        if antecedent and description and antecedent.type in BEINGS and antecedent.type != description.type:
            antecedent = None
        entity, certainty = None, 1.0
        if names:
            entity, certainty = self._choose_named(names, group, description, owner)
            if antecedent and (not antecedent.names or not entity):
                entity = self._join(entity, antecedent)
        elif antecedent:
            entity = antecedent.id
        if description:
            entity = self._choose_described(entity, description, owner, named=bool(names))
        if entity is None and len(group) == 1:
            if pronoun:
                return
            if description and description.owner == NOBODY:  # "the doctor" is nobody in particular
                group = [
                    Span(description.first, description.stop, Form.TERM, description.key, confidence=0.5)
                ]
                entity = self._profiles.terms.get(description.key)
        entity = entity or self._new_id(group[0])
        for span in group:
            self._record(span, entity, certainty)

    def _choose_named(
        self, names: list[Span], group: list[Span], description: Span | None, owner: str
    ) -> tuple[int | None, float]:
        type = next((span.type for span in (description, *group) if span and span.type != THING), THING)
        gender = next((span.gender for span in group if span.gender), Gender.UNKNOWN)
        role = role_in(description.key) if description else None
        for span in names:
            if span.form == Form.NAME or span.type != THING:
                profile, certainty = choose_by_name(
                    Claim(span.key, span.title, type, gender, role, owner), self._scene
                )
                if profile:
                    return profile.id, certainty
            plain = span.form == Form.TERM or (
                type not in BEINGS and not span.guess == "person" and is_distinctive(span.key)
            )
            if plain and (entity := self._profiles.terms.get(singular(span.key))):
                return entity, 1.0
        return None, 1.0

    def _choose_described(self, entity: int | None, description: Span, owner: str, named: bool) -> int | None:
        holder = choose_by_role(owner, description.key, self._scene, definite=description.owner == NOBODY)
        if not entity and not named:
            return holder.id if holder else None
        # "My mum", heard of for months, now has a name. With two sisters, there is no telling whose it was.
        if holder and not holder.names and len(self._profiles.holders(owner, description.key)) == 1:
            return self._join(entity, holder)
        return entity

    def _join(self, entity: int | None, other: Profile) -> int:
        if entity and entity != other.id and not is_split_off(entity) and not is_split_off(other.id):
            self.merges.append((entity, other.id))
        return entity or other.id

    def _owner(self, span: Span) -> str:
        if span.owner in self._owners:
            return self._owners[span.owner]
        return (
            f"#{self._entities.get(span.owner) or entity_id(self._number, 0)}"  # "her cat", of an unknown her
        )

    def _new_id(self, span: Span) -> int:
        end = self._markup.words[span.stop - 1].end
        new, earlier = entity_id(self._number, end), self._earlier_ids.get(end, 0)
        # An entity outlives its first mention under the same id.
        return earlier if 0 < earlier < new and earlier not in self._profiles.turns else new

    def _record(self, span: Span, entity: int, certainty: float) -> None:
        self._entities[span.stop] = entity
        mentions = self._scene.mentions
        if span.form == Form.PRONOUN and any(mention.entity == entity for mention in mentions[-32:]):
            return  # it tells nothing new about this turn
        words = self._markup.words
        start, end = words[span.first].start, words[span.stop - 1].end
        mention = Mention(
            entity, start, end, self._markup.text[start:end], span.key,
            span.guess if span.type == THING and span.guess else span.type,
            span.form,
            round(span.confidence * certainty if certainty == 1 else max(span.confidence * certainty, 0.5), 2),
            span.gender,
            self._owner(span) if span.form == Form.DESCRIPTION else "",
            span.title,
            guessed=span.type == THING and bool(span.guess),
            addressed=span.form == Form.NAME and not span.same and self._is_addressed(span),
        )  # fmt: skip
        mentions.append(mention)
        self._profiles.learn(self._number, mention)

    def _is_addressed(self, span: Span) -> bool:
        words = self._markup.words
        closed = span.stop == len(words) or bool(words[span.stop].gap)
        greeted = self._markup.key(span.first - 1) in _GREETINGS
        return span.key in self._owners.values() or (closed and (greeted or words[span.first].gap == ","))


def _groups(spans: list[Span]) -> list[list[Span]]:
    groups: list[list[Span]] = []
    by_stop: dict[int, list[Span]] = {}
    for span in spans:
        if span.same not in by_stop:
            groups.append([])
        by_stop[span.stop] = by_stop[span.same] if span.same in by_stop else groups[-1]
        by_stop[span.stop].append(span)
    return groups
