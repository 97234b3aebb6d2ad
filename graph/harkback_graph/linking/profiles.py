"""What the linker knows of each entity, and the indexes by which it finds candidates.

All of it is learnt from linked mentions, so the kept links restore it.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from harkback_graph.entities import LISTED_CONFIDENCE, THING, Form, Gender, Mention
from harkback_graph.mentions.name_extent import NAME_ENDINGS, STREET_WORDS
from harkback_graph.mentions.roles import BEINGS, PERSON, PET, Role, role_in, split_title
from harkback_graph.mentions.vocabulary import BUILT_IN
from harkback_graph.text.lexicon import GIVEN_NAMES, UNCOMMON, commonness, is_distinctive
from harkback_graph.text.phrases import Phrases
from harkback_graph.text.sounds import sound_keys
from harkback_graph.text.words import singular

# Only the latest entities under one key are candidates, which keeps the cost of a turn flat.
_MOST_CANDIDATES = 16
_DOUBLED = re.compile(r"([a-z])\1")


@dataclass(slots=True, eq=False)
class Profile:
    """An entity with a name, a description or a type. Plain nouns need none."""

    id: int
    type: str = THING  # as stated, never guessed
    guesses: set[str] = field(default_factory=set)
    gender: Gender = Gender.UNKNOWN
    names: Counter[str] = field(default_factory=Counter)
    titles: set[str] = field(default_factory=set)
    whence: set[str] = field(default_factory=set)
    roles: dict[tuple[str, str], int] = field(
        default_factory=dict
    )  # by owner and key: the last turn to say so
    context: set[str] = field(default_factory=set)  # the keys mentioned beside it
    addressed: bool = False
    last: int = 0  # turn number

    @property
    def is_being(self) -> bool:
        return self.type in BEINGS or (self.type == THING and PERSON in self.guesses)

    @property
    def known_roles(self) -> list[tuple[str, Role]]:
        """Each with its owner."""
        return [(owner, role) for owner, key in self.roles if (role := role_in(key))]

    @property
    def is_close(self) -> bool:
        """Family, a partner or a pet: never introduced by surname, or as being from somewhere."""
        return any(
            role.is_family or role.type == PET or role.circle == "partner" for _, role in self.known_roles
        )

    @property
    def has_full_name(self) -> bool:
        return any(" " in name for name in self.names)

    @property
    def likely_gender(self) -> Gender:
        given = (GIVEN_NAMES.get(name.partition(" ")[0]) for name in self.names)
        return self.gender or next(filter(None, given), Gender.UNKNOWN)


class Profiles:
    def __init__(self, keep_turns: bool) -> None:
        self.by_id: dict[int, Profile] = {}
        self.by_name: Phrases[list[Profile]] = Phrases()  # full names and their short forms
        self.by_sound: dict[str, list[str]] = {}  # keys of `by_name`
        self._terms: dict[str, int] = {}
        self.compounds: Phrases[bool] = Phrases()  # terms of several words
        self.turns: dict[int, array[int]] = {}  # where each entity is mentioned, in no order
        self._keep_turns = keep_turns
        self._by_role: dict[tuple[str, str], list[Profile]] = {}
        self._by_type: dict[str, list[Profile]] = {}

    def named(self, key: str) -> list[Profile]:
        return (self.by_name.get(key) or [])[-_MOST_CANDIDATES:]

    def term(self, key: str) -> int | None:
        return self._terms.get(_term_key(key))

    def holders(self, owner: str, key: str) -> list[Profile]:
        """Those described by the same role, whatever words came before it."""
        return self._by_role.get(_role_key(owner, key), [])[-_MOST_CANDIDATES:]

    def of_type(self, type: str) -> list[Profile]:
        return self._by_type.get(type, [])[-4 * _MOST_CANDIDATES :]

    def learn(self, number: int, mention: Mention) -> None:
        if self._keep_turns:
            if (numbers := self.turns.get(mention.entity)) is None:
                self.turns[mention.entity] = array("q", [number])
            elif numbers[-1] != number:
                numbers.append(number)
        if mention.form == Form.TERM and mention.type == THING:
            self._terms[_term_key(mention.key)] = mention.entity
            if " " in mention.key and mention.confidence >= LISTED_CONFIDENCE:
                self.compounds.setdefault(mention.key, True)
        elif not mention.unsure:
            self._learn_profile(number, mention)

    def _learn_profile(self, number: int, mention: Mention) -> None:
        profile = self.by_id.get(mention.entity) or self.by_id.setdefault(
            mention.entity, Profile(mention.entity)
        )
        profile.last = max(profile.last, number)
        if mention.guessed:
            profile.guesses.add(mention.type)
        elif profile.type == THING != mention.type:
            profile.type = mention.type
            self._by_type.setdefault(mention.type, []).append(profile)
        if mention.form == Form.PRONOUN:
            return  # a guess at "she" must not become a reason for more guesses
        profile.gender = profile.gender or mention.gender
        profile.addressed |= mention.addressed
        if mention.whence:
            profile.whence.add(mention.whence)
        if mention.title:
            profile.titles.add(mention.title)
        if mention.form == Form.DESCRIPTION:
            role = (mention.owner, mention.key)
            profile.roles[role] = max(profile.roles.get(role, 0), number)
            _add(self._by_role.setdefault(_role_key(*role), []), profile)
        else:
            profile.names[mention.key] += 1
        for name in profile.names if mention.form == Form.DESCRIPTION else (mention.key,):
            for key in (name, *short_forms(name, profile)):
                self._index_name(key, profile)

    def learn_name(self, entity: int, name: str, type: str = THING) -> None:
        """Learn a name given outright. Its type is in the giver's own words, so it rules nothing out."""
        title, key = split_title(name, type)
        if not key:
            return
        mention = Mention(
            entity, 0, 0, name, key, type, Form.NAME, 1.0, title=title, guessed=type not in BEINGS
        )
        self._learn_profile(0, mention)
        if name.islower() and not self.by_id[entity].is_being:
            self._terms[_term_key(key)] = entity

    def learn_context(self, mentions: Iterable[Mention], context: set[str]) -> None:
        for mention in mentions:
            if profile := self.by_id.get(mention.entity):
                profile.context |= context

    def drop(self, id: int) -> list[int]:
        """Unlearn an entity, and give the turns that mention it. Its terms are relearnt in place."""
        if profile := self.by_id.pop(id, None):
            lists = [
                self._by_type.get(profile.type),
                *(self._by_role[_role_key(*role)] for role in profile.roles),
            ]
            for name in profile.names:
                words = name.split()
                lists += map(self.by_name.get, (name, words[0], words[-1], " ".join(words[:-1])))
            for profiles in lists:
                if profiles and profile in profiles:
                    profiles.remove(profile)
        return sorted(set(self.turns.pop(id, ())))

    def _index_name(self, key: str, profile: Profile) -> None:
        profiles = self.by_name.get(key)
        if profiles is None:
            profiles = self.by_name.setdefault(key, [])
            for sound in sound_keys(key):
                keys = self.by_sound.setdefault(sound, [])
                keys.append(key)
                del keys[: -2 * _MOST_CANDIDATES]
        _add(profiles, profile)


def short_forms(name: str, profile: Profile) -> tuple[str, ...]:
    """A person's first and last names; a business without its "pharmacy" or "ltd"."""
    words = name.split()
    if len(words) == 1:
        return ()
    if profile.is_being:
        return (words[0], words[-1]) if profile.titles or commonness(words[-1]) < UNCOMMON else (words[0],)
    stem = " ".join(words[:-1])
    if words[-1] in NAME_ENDINGS and words[-1] not in STREET_WORDS and is_distinctive(stem):
        return () if stem in GIVEN_NAMES or BUILT_IN.get(stem) else (stem,)
    return ()


@lru_cache(maxsize=1 << 15)
def _term_key(key: str) -> str:
    """Doubled letters make no difference to a phrase, as a recogniser cannot hear them."""
    return _DOUBLED.sub(r"\1", singular(key)) if " " in key else singular(key)


def _role_key(owner: str, key: str) -> tuple[str, str]:
    role = role_in(key)
    return owner, role.name if role else key


def _add(profiles: list[Profile], profile: Profile) -> None:
    if profile not in profiles[-_MOST_CANDIDATES:]:
        profiles.append(profile)
