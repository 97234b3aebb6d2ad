"""The roles by which callers describe people, pets and things, and the titles that they give people."""

from dataclasses import dataclass

from harkback_graph.entities import THING, Gender
from harkback_graph.text.lexicon import read_list
from harkback_graph.text.phrases import Phrases
from harkback_graph.text.words import key_of

PERSON = "person"
PET = "pet"
BEINGS = (PERSON, PET)


@dataclass(frozen=True, slots=True)
class Role:
    name: str
    type: str
    circle: str
    how_many: str  # one, few or many: see lists/roles.txt
    gender: Gender
    is_family: bool

    def suits(self, other: "Role") -> bool:
        """Whether one entity could well have both roles."""
        return self.type == other.type and (
            self.circle == other.circle or "any" in (self.circle, other.circle)
        )


def _read_roles() -> Phrases[Role]:
    roles: Phrases[Role] = Phrases()
    for heading, entries in read_list("roles").items():
        type, circle, how_many, gender = heading.split()
        for entry in entries:
            name, *synonyms = entry.split("/")
            own_circle = name if circle in ("-", "kin") else circle
            role = Role(name, type, own_circle, how_many, Gender[gender.upper()], circle in ("kin", "any"))
            for phrase in (name, *synonyms):
                roles.setdefault(phrase, role)
    return roles


ROLES = _read_roles()


def role_in(key: str) -> Role | None:
    """The role of a description's key, which may have words before it: "older sister"."""
    while key and not ROLES.get(key):
        key = key.partition(" ")[2]
    return ROLES.get(key)


# Each title as it is written, with its standard form and the gender that it shows.
TITLES = {
    written: (spellings.split()[0], gender)
    for gender, titles in {
        Gender.UNKNOWN: "dr doctor doc, prof professor, nurse, coach, pastor rev reverend, rabbi, imam, "
        "officer, sergeant sgt, captain capt, judge, chef",
        Gender.FEMALE: "ms mrs miss misses missus frau madame mme senora dona, aunt auntie aunty tia, "
        "grandma granny nana",
        Gender.MALE: "mr mister herr monsieur senor signor, uncle tio, grandpa grandad",
    }.items()
    for spellings in titles.split(",")
    for written in spellings.split()
}

# Titles that follow the name, as in much of Asia.
TITLES_AFTER = {
    title: gender
    for gender, titles in {
        Gender.UNKNOWN: "ji garu san sensei senpai junior jr",
        Gender.FEMALE: "aunty auntie maam madam akka didi chechi bhabhi apa unnie hanim",
        Gender.MALE: "uncle sir anna bhai bhaiya chettan sahib hyung bey",
    }.items()
    for title in titles.split()
}


def split_title(name: str, type: str) -> tuple[str, str]:
    """The standard title, if any, and the key of a name that stands alone."""
    key = key_of(name)
    first, _, rest = key.partition(" ")
    return (TITLES[first][0], rest) if rest and first in TITLES and type in (THING, PERSON) else ("", key)


# Before a first name, these tell namesakes apart as a title does.
EPITHETS = {"big": "big", "old": "big", "little": "little", "wee": "little", "young": "little"}
