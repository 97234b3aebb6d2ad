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
from harkback_graph.mentions.roles import BEINGS, EPITHETS, PERSON, PET, TITLES_AFTER, Role
from harkback_graph.text.lexicon import GIVEN_NAMES, RARE, commonness, other_forms
from harkback_graph.text.sounds import Likeness, likeness, sound_keys

_SITES = {"place", "organisation"}  # a gym or a bank is called either
# Between namesakes, a choice less certain than this is not made.
SURE = 0.7

_CIRCLES = {"work": "work", "office": "work", "door": "home", "upstairs": "home", "downstairs": "home"}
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
                and not profile.has_full_name
                and (profile.is_being or claim.type == PERSON)
            ):
                yield profile, Match.EXTENDED
            elif len(others[-1]) == 1 and any(known.startswith(name.key) for known in profile.names):
                yield profile, Match.HEARD  # "Dave P"
        for profile in profiles.named(others[-1]):
            if profile.is_being and any(_is_same_person(first, others[-1], known) for known in profile.names):
                yield profile, Match.HEARD
            elif profile.titles and not profile.has_full_name:
                yield profile, Match.HINTED
    for sound in sound_keys(name.key):
        for key in profiles.by_sound.get(sound, ()):
            if (match := _sound_match(name, key, scene.cased)) is not None:
                yield from ((profile, match) for profile in profiles.named(key))
    for key in sorted(other_forms(name.key)):
        yield from ((profile, Match.HINTED) for profile in profiles.named(key) if profile.is_being)


def _sound_match(name: Span, key: str, cased: bool) -> Match | None:
    """Text with capitals may have been typed, and then another spelling is another name."""
    alike = likeness(name.key, key)
    if not alike or not cased:
        return Match.HEARD if alike else None
    has_more = bool(name.title) or " " in name.key
    if alike == Likeness.SAME:
        return Match.HEARD if has_more else Match.HINTED
    respelt = set(name.key.split()) - set(key.split())
    is_garbled = " " in name.key and len(respelt) == 1 and commonness(respelt.pop()) < RARE
    return Match.HEARD if is_garbled and name.key.partition(" ")[0] not in GIVEN_NAMES else Match.HINTED


def _is_same_person(first: str, last: str, name: str) -> bool:
    """Bob Smith and Robert Smith."""
    known, *others = name.split()
    return others[-1:] == [last] and (known == first or known in other_forms(first))


def _conflicts(name: Span, claim: Claim, profile: Profile, scene: Scene) -> bool:
    types = {claim.type, profile.type} - {THING}
    if (len(types) > 1 and types != _SITES) or (
        claim.gender and profile.gender and claim.gender != profile.gender
    ):
        return True
    return (
        _title_conflicts(name, claim, profile)
        or _whence_conflicts(name, profile)
        or _role_conflicts(name, claim, profile, scene)
    )


def _is_enough(name: Span, claim: Claim, profile: Profile, match: Match, scene: Scene) -> bool:
    if match == Match.WRITTEN or _has_role(claim, profile):
        return True
    gender = GIVEN_NAMES.get(name.key)
    if gender and profile.gender and gender != profile.gender and not name.title:
        return False  # Joe is not my wife Jo
    if match == Match.HEARD:
        return True
    distance, shared = scene.distance(profile), len(scene.shared_context(profile))
    if match == Match.EXTENDED:
        rare = commonness(name.key.partition(" ")[0]) < RARE
        return not profile.is_close and (distance is not None or rare or shared >= 2)
    return profile.type in BEINGS and distance != 0 and shared + (distance is not None) >= 2


def _has_role(claim: Claim, profile: Profile) -> bool:
    return (claim.owner, claim.role) in profile.known_roles


def _score(name: Span, claim: Claim, profile: Profile, scene: Scene, sharing: Counter[str]) -> float:
    """Log odds, roughly."""
    distance = scene.distance(profile)
    telling = sum(sharing[key] == 1 for key in scene.shared_context(profile))
    return (
        4.0 * _has_role(claim, profile)
        + 4.0 * (name.title in profile.titles or name.whence in profile.whence)
        + (0.0 if distance is None else 3.0 - distance / 4)
        + 1.0 * min(telling, 3)
        + 1.0 * bool({name.type, name.guess} - {THING} & {profile.type, *profile.guesses})
        + 0.5 * math.log1p(profile.names[name.key])
        + 0.5 * math.log1p(profile.names.total())
    )


def _title_conflicts(name: Span, claim: Claim, profile: Profile) -> bool:
    if not name.title or name.title in profile.titles:
        return False
    is_epithet = name.title in EPITHETS
    if any((title in EPITHETS) == is_epithet for title in profile.titles):
        return {name.title, *profile.titles} != {"dr", "prof"}
    informal = profile.is_close or any(role.circle == "friend" for _, role in profile.known_roles)
    if name.title in _KIN_TITLES or name.title in TITLES_AFTER:
        return profile.has_full_name and not informal
    # An epithet is there to tell someone from the plain bearer of the name.
    return (is_epithet or informal or name.key in GIVEN_NAMES) and not _has_role(claim, profile)


def _whence_conflicts(name: Span, profile: Profile) -> bool:
    if not name.whence or name.whence in profile.whence:
        return False
    circles = {role.circle for _, role in profile.known_roles}
    if profile.whence or profile.is_close:
        return True
    return bool(circles) and _CIRCLES.get(name.whence) not in circles and name.whence not in profile.context


def _role_conflicts(name: Span, claim: Claim, profile: Profile, scene: Scene) -> bool:
    role, roles = claim.role, profile.known_roles
    if not role:
        return False
    if not roles:
        # One who has only been "Sam from work" or "Sam Hale" is not "my cousin Sam", nor the dog.
        formal = bool(profile.whence) or (profile.has_full_name and name.key not in profile.names)
        return (
            formal
            and (role.is_family or role.type == PET)
            and (bool(profile.whence) or scene.distance(profile) is None)
        )
    if any(known.suits(role) and (owner == claim.owner or known.type == PET) for owner, known in roles):
        return False
    own = [known for owner, known in roles if owner == claim.owner]
    if role.type == PET or (own and (role.is_family or any(known.is_family for known in own))):
        return True
    # A colleague may be a friend too, and one's sister another's wife; but not every Sam is the same Sam.
    singular = " " in name.key or commonness(name.key) < RARE
    return not singular and (bool(own) or scene.distance(profile) is None)
