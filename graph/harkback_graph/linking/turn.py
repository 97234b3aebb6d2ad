"""Gives each span of one turn its entity."""

from collections.abc import Iterable, Sequence

from harkback_graph.entities import (
    LISTED_CONFIDENCE,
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
from harkback_graph.linking.by_name import SURE, Claim, choose_by_name
from harkback_graph.linking.by_role import choose_by_role
from harkback_graph.linking.profiles import Profile
from harkback_graph.linking.scene import Scene
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import ME, NOBODY, YOU, Span
from harkback_graph.mentions.roles import BEINGS, PERSON, role_in
from harkback_graph.text.lexicon import is_distinctive, other_forms

CALLER_VOICE, AGENT_VOICE = "", "agent"  # of speakers without a name

_WEAKEST_TERM = 0.2
_RECURRENCE = 0.1  # a noun that comes up again is more likely to matter
_MOST_SPANS = 2_000  # of one turn; past that it is a list, not speech
_MOST_CONTEXT = 24  # keys; a long turn says little about any one name in it
_GREETINGS = {
    "hi",
    "hey",
    "hello",
    "thanks",
    "bye",
    "morning",
    "evening",
    "afternoon",
    "dear",
    "congratulations",
}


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
        spans = self._markup.spans()[:_MOST_SPANS]
        for span in spans:
            if span.same and self._is_listener(span):
                span.same = NOBODY
            if span.form == Form.NAME and not span.same and _is_short_for(span.key, self._owners[YOU]):
                span.key = self._owners[YOU]
        for group in _groups(spans):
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
        if antecedent and description and not _can_be(antecedent, owner, description):
            antecedent = None
        if (
            antecedent
            and antecedent.titles
            and any(span.title not in ("", *antecedent.titles) for span in names)
        ):
            antecedent = None
        entity, certainty = antecedent.id if antecedent else None, 1.0
        if names:
            named, certainty = self._choose_named(names, self._claim(group, description, owner, antecedent))
            # "We call her Dot" gives a known person one more name, whoever else is called that.
            if not antecedent or (named and not antecedent.names):
                entity = self._join(named, antecedent) if antecedent else named
        if description and certainty >= SURE:
            entity = self._choose_described(entity, description, owner, named=bool(names))
        if entity is None and len(group) == 1:
            if pronoun:
                return
            if description and description.owner == NOBODY:  # "the doctor" is nobody in particular
                key = description.key.removeprefix("new ")
                group = [Span(description.first, description.stop, Form.TERM, key, confidence=0.5)]
                entity = self._profiles.term(key)
        unsure = certainty < SURE and not antecedent
        if entity and group[0].form == Form.TERM:
            group[0].confidence = min(group[0].confidence + _RECURRENCE, 1.0)
        if antecedent and len(group) == 1 and not antecedent.likely_gender:
            certainty = 0.5
        entity = self._new_id(group[0]) if unsure or not entity else entity
        for span in group:
            self._record(span, entity, certainty, unsure)

    def _choose_named(self, names: list[Span], claim: Claim) -> tuple[int | None, float]:
        for span in names:
            if span.form == Form.NAME or span.type != THING:
                profile, certainty = choose_by_name(span, claim, self._scene)
                if profile:
                    return profile.id, certainty
            is_being = claim.type in BEINGS or span.guess == PERSON
            plain = span.form == Form.TERM or (not is_being and is_distinctive(span.key))
            if plain and (entity := self._profiles.term(span.key)):
                return entity, 1.0
        return None, 1.0

    @staticmethod
    def _claim(group: list[Span], description: Span | None, owner: str, antecedent: Profile | None) -> Claim:
        types = [span.type for span in (description, *group, antecedent) if span and span.type != THING]
        gender = next((span.gender for span in group if span.gender), Gender.UNKNOWN)
        owner, key = (
            (owner, description.key)
            if description
            else min(antecedent.roles if antecedent else (), default=("", ""))
        )
        return Claim(types[0] if types else THING, gender, role_in(key), owner)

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

    def _record(self, span: Span, entity: int, certainty: float, unsure: bool) -> None:
        self._entities[span.stop] = entity
        mentions = self._scene.mentions
        if span.form == Form.PRONOUN and any(mention.entity == entity for mention in mentions[-32:]):
            return  # it tells nothing new about this turn
        words = self._markup.words
        start, end = words[span.first].start, words[span.stop - 1].end
        confidence = span.confidence * certainty
        if span.form != Form.PRONOUN:  # a doubt about which entity it is does not hide the mention
            confidence = max(confidence, min(span.confidence, LISTED_CONFIDENCE))
        if addressed := span.form == Form.NAME and not span.same and self._is_addressed(span):
            span.guess = PERSON
        mention = Mention(
            entity, start, end, self._markup.text[start:end], span.key,
            span.guess if span.type == THING and span.guess else span.type,
            span.form,
            round(confidence, 2),
            span.gender,
            self._owner(span) if span.form == Form.DESCRIPTION else "",
            span.title,
            guessed=span.type == THING and bool(span.guess),
            addressed=addressed,
            unsure=unsure,
            whence=span.whence,
        )  # fmt: skip
        mentions.append(mention)
        self._profiles.learn(self._number, mention)

    def _is_addressed(self, span: Span) -> bool:
        """ "Thanks, Sam", "How are you, Sam?"; but not "this tall guy, Sam"."""
        words = self._markup.words
        if span.key in self._owners.values() or self._markup.key(span.first - 1) in _GREETINGS:
            return span.stop == len(words) or bool(words[span.stop].gap) or span.key in self._owners.values()
        ends = span.stop == len(words) or words[span.stop].opens_sentence
        before = self._markup.span_at(span.first - 1)
        return ends and words[span.first].gap == "," and not before and self._owners[ME] != ""

    def _is_listener(self, span: Span) -> bool:
        """In "I miss my mum, Sam", the name may be of whoever is spoken to."""
        if span.form != Form.NAME or self._markup.words[span.first].gap not in (",", "!", "."):
            return False
        named = self._profiles.named(span.key)
        return span.key == self._owners[YOU] or (
            len(named) == 1 and named[0].addressed and not named[0].roles
        )


def _groups(spans: list[Span]) -> list[list[Span]]:
    groups: list[list[Span]] = []
    by_stop: dict[int, list[Span]] = {}
    for span in spans:
        if span.same not in by_stop:
            groups.append([])
        by_stop[span.stop] = by_stop[span.same] if span.same in by_stop else groups[-1]
        by_stop[span.stop].append(span)
    return groups


def _can_be(profile: Profile, owner: str, description: Span) -> bool:
    """Whether "he's my plumber" can be said of it."""
    role = role_in(description.key)
    known = [other for whose, other in profile.known_roles if whose == owner]
    if not role or profile.type not in (THING, role.type):
        return not role
    return all(other.suits(role) or not (other.is_family and role.is_family) for other in known)


def _is_short_for(key: str, speaker: str) -> bool:
    """Said to Rosalind, "Ros" is Rosalind."""
    name = speaker.partition(" ")[0]
    return name != AGENT_VOICE and len(key) > 2 and (name.startswith(key) or key in other_forms(name))
