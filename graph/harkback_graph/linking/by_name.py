"""Chooses the entity that a name stands for, or none if it is new."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from harkback_graph.entities import THING, Gender
from harkback_graph.linking.profiles import Profile
from harkback_graph.linking.scene import Scene
from harkback_graph.mentions.parsed import Span
from harkback_graph.mentions.roles import BEINGS, EPITHETS, PERSON, PET, TITLES_AFTER, Role, role_in
from harkback_graph.text.lexicon import GIVEN_NAMES, RARE, commonness, other_forms
from harkback_graph.text.sounds import Likeness, likeness, sound_keys

_SITES = {"place", "organisation"}  # a gym or a bank is called either
# Between namesakes, a choice less certain than this is not made.
SURE = 0.7

_KIN_TITLES = {"aunt", "uncle", "grandma", "grandpa"}


class Match(IntEnum):
    HINTED = 0  # a nickname or a respelling: it needs a second reason
    HEARD = 1  # sounds alike, in recogniser text
    EXTENDED = 2  # adds a surname to a known first name
    WRITTEN = 3  # the same name or a short form of it


@dataclass(frozen=True, slots=True)
class Claim:
    """All that a turn says of the bearer of a name."""

    type: str
    gender: Gender
    role: Role | None
    owner: str


def choose_by_name(name: Span, claim: Claim, scene: Scene) -> tuple[Profile | None, float]:
    """The entity, and how sure the choice is."""
    matches: dict[Profile, Match] = {}
    for profile, match in _candidates(name, claim, scene):
        if (
            profile not in matches
            and not _conflicts(name, claim, profile, scene)
            and _is_enough(name, claim, profile, match, scene)
        ):
            matches[profile] = match
    if not matches:
        return None, 1.0
    best = max(matches.values())
    rivals = [profile for profile, match in matches.items() if match == best or _has_role(claim, profile)]
    if name.other:
        usual = max(rivals, key=lambda profile: profile.last)
        rivals.remove(usual)
        if not rivals:
            return None, 1.0
    if len(rivals) == 1:
        return rivals[0], 1.0 if best == Match.WRITTEN else 0.9
    sharing = Counter(key for profile in rivals for key in scene.shared_context(profile))
    scores = {profile: _score(name, claim, profile, scene, sharing) for profile in rivals}
    first, second, *_ = sorted(rivals, key=lambda profile: (-scores[profile], -profile.last, profile.id))
    return first, 1 / (1 + math.exp(scores[second] - scores[first]))


def _candidates(name: Span, claim: Claim, scene: Scene) -> Iterator[tuple[Profile, Match]]:
    """The strongest first."""
    profiles = scene.profiles
    first, *others = name.key.split()
    yield from ((profile, Match.WRITTEN) for profile in profiles.named(name.key))
    if others:
        for profile in profiles.named(first):
            if (
                profile.titles <= EPITHETS.keys()
                and all(" " not in known for known in profile.names)
                and (profile.is_being or claim.type == PERSON)
            ):
                yield profile, Match.EXTENDED
        for profile in profiles.named(others[-1]):
            if profile.is_being and any(_is_same_person(first, others[-1], known) for known in profile.names):
                yield profile, Match.HEARD
            elif profile.titles and all(" " not in known for known in profile.names):
                yield profile, Match.HINTED
    for sound in sound_keys(name.key):
        for key in profiles.by_sound.get(sound, ()):
            if alike := likeness(name.key, key):
                written_alike = scene.cased and not name.title and not others
                if not scene.cased or alike == Likeness.SAME:
                    match = Match.HINTED if written_alike else Match.HEARD
                    yield from ((profile, match) for profile in profiles.named(key))
    for key in sorted(other_forms(name.key)):
        yield from ((profile, Match.HINTED) for profile in profiles.named(key) if profile.is_being)


def _is_same_person(first: str, last: str, name: str) -> bool:
    """Bob Smith and Robert Smith."""
    known, *others = name.split()
    return others[-1:] == [last] and (known == first or known in other_forms(first))


def _conflicts(name: Span, claim: Claim, profile: Profile, scene: Scene) -> bool:
    types = {claim.type, profile.type} - {THING}
    if len(types) > 1 and types != _SITES:
        return True
    if claim.gender and profile.gender and claim.gender != profile.gender:
        return True
    roles = [(owner, role) for owner, key in profile.roles if (role := role_in(key))]
    if name.title and name.title not in profile.titles:
        is_epithet = name.title in EPITHETS
        if any((title in EPITHETS) == is_epithet for title in profile.titles):
            return {name.title, *profile.titles} != {"dr", "prof"}
        informal = any(role.is_family or role.circle in ("friend", "partner") for _, role in roles)
        if name.title in _KIN_TITLES or name.title in TITLES_AFTER:
            if not informal and any(" " in known for known in profile.names):
                return True
        elif is_epithet or informal or name.key in GIVEN_NAMES:
            return not _has_role(claim, profile)
    if claim.role and not roles and " " not in name.key and name.key not in profile.names:
        # One who has only been called by a full name is not "my cousin Divya", nor the dog.
        full_names = any(" " in known for known in profile.names)
        return (
            full_names
            and (claim.role.is_family or claim.role.type == PET)
            and scene.distance(profile) is None
        )
    if not claim.role or not roles:
        return False
    if any(role.suits(claim.role) and (owner == claim.owner or role.type == PET) for owner, role in roles):
        return False
    own = [role for owner, role in roles if owner == claim.owner]
    if claim.role.type == PET or (own and (claim.role.is_family or any(role.is_family for role in own))):
        return True
    # A colleague may be a friend too, and one's sister another's wife; but not every Sam is the same Sam.
    singular = " " in name.key or commonness(name.key) < RARE
    return not singular and (bool(own) or scene.distance(profile) is None)


def _is_enough(name: Span, claim: Claim, profile: Profile, match: Match, scene: Scene) -> bool:
    if match in (Match.WRITTEN, Match.HEARD) or _has_role(claim, profile):
        return True
    distance = scene.distance(profile)
    if match == Match.EXTENDED:
        # Nobody introduces a brother or a dog by surname: that is a namesake.
        close = any(
            (role := role_in(key)) and (role.is_family or role.type == PET) for _, key in profile.roles
        )
        rare = commonness(name.key.partition(" ")[0]) < RARE
        return not close and (distance is not None or rare or len(scene.shared_context(profile)) >= 2)
    return profile.type in BEINGS and distance != 0 and len(scene.shared_context(profile)) >= 2


def _has_role(claim: Claim, profile: Profile) -> bool:
    return bool(claim.role) and any(
        owner == claim.owner and role_in(key) == claim.role for owner, key in profile.roles
    )


def _score(name: Span, claim: Claim, profile: Profile, scene: Scene, sharing: Counter[str]) -> float:
    """Log odds, roughly."""
    distance = scene.distance(profile)
    telling = sum(sharing[key] == 1 for key in scene.shared_context(profile))
    return (
        4.0 * _has_role(claim, profile)
        + 4.0 * (name.title in profile.titles)
        + (0.0 if distance is None else 3.0 - distance / 4)
        + 1.0 * min(telling, 3)
        + 1.0 * bool({name.type, name.guess} - {THING} & {profile.type, *profile.guesses})
        + 0.5 * math.log1p(profile.names[name.key])
        + 0.5 * math.log1p(profile.names.total())
    )
