"""Chooses the entity that a description stands for when no name comes with it."""

from harkback_graph.linking.profiles import Profile
from harkback_graph.linking.scene import Scene
from harkback_graph.mentions.roles import role_in

# Words before a role that leave it the same role.
_AGES = {"older", "younger"}
_PLAIN = {"", "new", *_AGES}
_EARLIER_ROLES = {
    "wife": ("fiancee", "girlfriend", "partner"),
    "husband": ("fiance", "boyfriend", "partner"),
    "fiancee": ("girlfriend", "partner"),
    "fiance": ("boyfriend", "partner"),
    "partner": ("wife", "husband", "girlfriend", "boyfriend"),
}


def choose_by_role(owner: str, key: str, scene: Scene, definite: bool = False) -> Profile | None:
    """`definite` is for "the doctor", who need not be the speaker's own."""
    role = role_in(key)
    holders = scene.profiles.holders(owner, key)
    if role is None:
        return None if key == "favourite" else _latest(holders, owner)  # a favourite what?
    modifier = key.removesuffix(role.name).strip()
    if not holders and not modifier and role.name in _EARLIER_ROLES:
        earlier = [one for name in _EARLIER_ROLES[role.name] for one in scene.profiles.holders(owner, name)]
        return _latest(
            [one for one in earlier if not role.gender or one.likely_gender in (role.gender, 0)], owner
        )
    same_words = [profile for profile in holders if (owner, key) in profile.roles]
    if role.type == "medication" and modifier and not same_words:
        return _medicine_for(modifier, scene)
    if modifier not in _PLAIN:
        if modifier == "old" and not same_words and len(holders) > 1:
            return _latest([profile for profile in holders if profile is not _latest(holders, owner)], owner)
        return _latest(same_words, owner)
    if modifier in _AGES and same_words:
        holders = same_words
    else:
        ruled_out = _AGES - {modifier} if modifier in _AGES else set()
        holders = [profile for profile in holders if _is_plain_holder(profile, owner, role.name, ruled_out)]
    nearby = {distance: profile for profile in holders if (distance := scene.distance(profile)) is not None}
    if modifier == "new":
        return nearby[min(nearby)] if nearby and same_words else None
    if nearby and (len(nearby) == 1 or role.how_many != "one"):
        return nearby[min(nearby)]
    if role.how_many == "many" or (definite and (role.circle == "medical" or role.is_family)):
        return None
    if role.how_many == "one" or len(holders) == 1:
        return _latest(holders, owner)
    # Two sisters and no clue: it stays with a sister who has no name.
    return next((profile for profile in holders if not profile.names), None)


def _is_plain_holder(profile: Profile, owner: str, role: str, ruled_out: set[str]) -> bool:
    modifiers = {
        key.removesuffix(role).strip()
        for whose, key in profile.roles
        if whose == owner and key.endswith(role)
    }
    return bool(modifiers & _PLAIN) and not modifiers & ruled_out


def _latest(profiles: list[Profile], owner: str) -> Profile | None:
    def last_described(profile: Profile) -> int:
        return max(
            (
                number
                for (whose, key), number in profile.roles.items()
                if whose == owner and not key.startswith("old ")
            ),
            default=0,
        )

    return max(profiles, key=last_described, default=None)


def _medicine_for(purpose: str, scene: Scene) -> Profile | None:
    """ "My thyroid pill" is the one medicine that was spoken of along with the thyroid."""
    fitting = [
        profile
        for profile in scene.profiles.of_type("medication")
        if profile.names and purpose in profile.context
    ]
    return fitting[0] if len(fitting) == 1 else None
