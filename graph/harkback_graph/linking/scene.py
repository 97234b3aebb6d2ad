"""The last few turns of a call, where pronouns point and where a namesake was last spoken of."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from harkback_graph.entities import THING, Form, Gender, LinkedTurn, Mention
from harkback_graph.linking.profiles import Profile, Profiles

RECENT_TURNS = 8
_PRONOUN_TURNS = 2
_MOST_MENTIONS = 32  # looked back over in one turn


@dataclass(slots=True)
class Scene:
    profiles: Profiles
    earlier: deque[LinkedTurn]
    context: set[str]  # the keys that this turn mentions
    cased: bool
    mentions: list[Mention]  # of this turn, so far

    def _turns(self) -> Iterator[list[Mention]]:
        yield self.mentions[-_MOST_MENTIONS:][::-1]
        for turn in reversed(self.earlier):
            yield list(turn.mentions[-_MOST_MENTIONS:][::-1])

    def distance(self, profile: Profile) -> int | None:
        """How many turns ago this call last mentioned it, if lately."""
        for distance, mentions in enumerate(self._turns()):
            if any(mention.entity == profile.id for mention in mentions):
                return distance
        return None

    def shared_context(self, profile: Profile) -> set[str]:
        return (self.context & profile.context) - profile.names.keys()

    def antecedent(self, gender: Gender) -> Profile | None:
        """Who "she" or "he" is: the nearest who fits, unless an earlier turn offers two."""
        for distance, mentions in zip(range(_PRONOUN_TURNS + 1), self._turns(), strict=False):
            fitting = {
                profile.id: profile
                for mention in mentions
                if not mention.addressed
                and not any(other.start == mention.start and other.end > mention.end for other in mentions)
                and (profile := self.profiles.by_id.get(mention.entity))
                and (profile.is_being or (not distance and _may_be_unlisted_person(mention)))
                and profile.likely_gender in (gender, Gender.UNKNOWN)
                and (mention.form != Form.PRONOUN or mention.gender == gender)
            }
            beings = [profile for profile in fitting.values() if profile.is_being] or list(fitting.values())
            if beings:
                known = [profile for profile in beings if profile.likely_gender == gender] or beings
                return known[0] if not distance or len(known) == 1 else None
        return None


def _may_be_unlisted_person(mention: Mention) -> bool:
    return mention.form == Form.NAME and mention.type == THING
