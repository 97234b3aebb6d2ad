"""What linking hands to its readers: turns with linked mentions, from which entities follow.

An entity has no record of its own. It is whatever its remaining mentions say, so that forgetting a
turn forgets what the turn taught.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import msgspec

# In a relation, whoever says "I" in that turn. No mention has this id.
SPEAKER = 0

# The type of whatever nothing more is known about.
THING = "thing"

# Weaker mentions are everyday nouns: they may join turns in Recall, and are listed only on request.
LISTED_CONFIDENCE = 0.5

_OFFSET_BITS = 24
_STATED_TYPE_VOTES = 1000  # "my cat Luna", said once, outweighs every guess that Luna is a person


def entity_id(turn_number: int, end: int) -> int:
    """The id of the entity first mentioned at this place. Nested mentions never share an end."""
    return (turn_number << _OFFSET_BITS) + end


def is_split_off(entity: int) -> bool:
    """Whether a correction made it. Its id is the correction's number, with no offset."""
    return entity % (1 << _OFFSET_BITS) == 0


class Form(IntEnum):
    NAME = 0  # "Dr Okafor"
    TERM = 1  # "metformin", "the bowling club"
    DESCRIPTION = 2  # "my sister"
    PRONOUN = 3


class Gender(IntEnum):
    UNKNOWN = 0
    FEMALE = 1
    MALE = 2


class Mention(msgspec.Struct, frozen=True, array_like=True, gc=False):
    entity: int
    start: int  # in code points
    end: int
    text: str
    key: str  # what it is looked up by: "sister" for "my sis", "okafor" for "Dr Okafor's"
    type: str  # person, pet, place, organisation, medication, condition, ..., or the operator's own
    form: Form
    confidence: float
    gender: Gender = Gender.UNKNOWN
    owner: str = ""  # whose "sister": empty for the caller, else a speaker's name or "#" and an entity id
    title: str = ""  # "dr", "ms", or the "big" of "Big Tam"
    guessed: bool = False  # the type is only likely, and keeps no namesakes apart
    addressed: bool = False  # "Morning, Sam": spoken to, so not a later "he"
    unsure: bool = False  # one of several namesakes, and no telling which: it is an entity by itself
    whence: str = ""  # the "work" of "Sam from work"


class Relation(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Reads subject, predicate, object: Siobhan `sister_of` SPEAKER, SPEAKER `takes` metformin."""

    subject: int
    predicate: str
    object: int


class Label(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A name or an alias given by a correction. It rides on a turn that mentions the entity."""

    entity: int
    text: str
    is_name: bool
    order: int  # of two names, the higher order wins


class LinkedTurn(msgspec.Struct, frozen=True, array_like=True, gc=False):
    number: int
    mentions: tuple[Mention, ...] = ()  # by start, then end
    relations: tuple[Relation, ...] = ()
    labels: tuple[Label, ...] = ()
    call: int = 0  # a checksum of the call's id, by which a pronoun finds the turns before it
    voice: str = ""  # who spoke, as in `Mention.owner`


pack_links = msgspec.msgpack.Encoder().encode
unpack_links = msgspec.msgpack.Decoder(LinkedTurn).decode


@dataclass(frozen=True, slots=True)
class Entity:
    id: int
    name: str
    type: str
    aliases: tuple[str, ...] = ()  # other names and spellings, the commonest first
    descriptions: tuple[str, ...] = ()  # "my sister"


def describe_entity(id: int, mentions: Iterable[Mention], labels: Iterable[Label] = ()) -> Entity:
    """The entity that these mentions, of which there is at least one, add up to."""
    texts: dict[Form, Counter[str]] = {form: Counter() for form in Form}
    types: Counter[str] = Counter()
    for mention in mentions:
        texts[mention.form][mention.text] += 1
        types[mention.type] += 0 if mention.type == THING else 1 if mention.guessed else _STATED_TYPE_VOTES
    given = sorted(labels, key=lambda label: -label.order)
    names = _distinct(texts[Form.NAME] + texts[Form.TERM])
    descriptions = _distinct(texts[Form.DESCRIPTION])
    name = next(
        (label.text for label in given if label.is_name),
        _fullest(names) if names else (descriptions or _distinct(texts[Form.PRONOUN]))[0],
    )
    aliases = dict.fromkeys([*(label.text for label in given), *names])
    return Entity(
        id=id,
        name=name,
        type=types.most_common(1)[0][0],
        aliases=tuple(alias for alias in aliases if alias.casefold() != name.casefold()),
        descriptions=tuple(descriptions),
    )


def _distinct(texts: Counter[str]) -> list[str]:
    """One text for each spelling, commonest first, with capitals if it was ever written with them."""
    counts: Counter[str] = Counter()
    shown: dict[str, str] = {}
    for text, count in texts.most_common():
        folded = text.casefold()
        counts[folded] += count
        if shown.get(folded, folded) == folded:
            shown[folded] = text
    return [shown[folded] for folded, _ in counts.most_common()]


def _fullest(names: list[str]) -> str:
    """The commonest name, or the commonest that adds words to it: "Ines Duarte" for "Ines"."""
    words = set(names[0].casefold().split())
    return next((name for name in names if words < set(name.casefold().split())), names[0])
