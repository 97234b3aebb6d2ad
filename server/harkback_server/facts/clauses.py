"""Splits a turn into clauses, with or without punctuation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harkback_server.facts.vocabulary import WHEN, plain, words

# Captions, quotations and code are not the speaker's own claims.
_NOT_THEIR_WORDS = re.compile(r'\[[^\[\]]{0,500}\]|"[^"]{25,2000}"|“[^“”]{25,2000}”|```[^`]{0,20000}```')
_SENTENCE_END = re.compile(
    r"(?<=[.!?;…])(?<!\b[DM]r\.)(?<!\bMrs\.)(?<!\b[MS][st]\.)(?<!\b[A-HJ-Z]\.)\s+|(?<=\.) (?=I\b)|\n|"
    r"\s[-–—]+\s|—"
)
_PUNCTUATED = re.compile(r"[,.!?]")
_HESITATIONS = words("um umm uh uhh er erm eh hmm")

_SUBJECTS = words("i im ive id we weve he hes she shes they theyve theyre its thats theres youre youve")
# These begin a clause only when a verb follows soon.
_WEAK_SUBJECT = re.compile(
    r"(?:it|that|you) (?:is|was|has|had|does|doesnt|didnt|went|came|can|cant|will|know|need|get)\b"
    r"|(?:my|our) (?:\w+ ){1,3}?(?:is|are|was|has|have|had|died|passed|says|said|got|lives|works|went)\b"
    r"|(?:can|could|would|will|do) you\b|(?:remind|tell) me\b|whats\b|please\b|"
    r"(?:what|how) (?:\w+ )?(?:is|are|do|does|about)\b"
)
_NOUN_SUBJECT = re.compile(
    r"(?:the|her|his|their) (?:\w+ ){1,2}?(?:is|was|has|had|came|went|says|said|started)\b"
)
_PREPOSITIONS = words("of in on at for with from to by about")
_JOINS = words("and but so then anyway plus")
# After these, a subject continues the clause that is under way.
_BINDERS = words(
    "that which who whom where when while because cause cos since as if unless until till before after than "
    "though although whether what how why like think thought know knew hope wish guess reckon suppose "
    "said say says goes go told asked tell tells heard thinks wonder mean sure maybe perhaps pretend imagine "
    "do does did am is are was were have has can could should would will shall may might must "
    "thing things everything something anything nothing time every all"
)
_OPENERS = re.compile(
    r"(?:(?:and|but|so|then|anyway|plus|well|oh|ah|okay|ok|right|yes|yeah|yep|ya|aye|no|nope|hi|hey|hello"
    r"|also|actually|look|listen|sure|thanks|wow|btw|honestly|fine|by the way|you know|i mean|guess what"
    r"|remember that|note that|for the record) )*"
)


@dataclass(frozen=True, slots=True)
class Clause:
    text: str  # as spoken, without its opening small talk
    plain: str
    sentence: str  # plain; what a condition or a doubt in it may govern
    asked: bool  # its sentence ends in a question mark
    before: str  # the clause before it in the turn, as spoken


def split_clauses(text: str) -> Iterator[Clause]:
    before = ""
    punctuated = bool(_PUNCTUATED.search(text)) or not text.islower()
    for sentence in _SENTENCE_END.split(_NOT_THEIR_WORDS.sub("\n", text)):
        spoken = [word for word in sentence.split() if plain(word) not in _HESITATIONS]
        pieces = list(_pieces(spoken, punctuated))
        for index, piece in enumerate(pieces):
            said = " ".join(_without_opener(piece)).strip(" ,.;:!?…")
            if said:
                # A run-on has no sentences, so a condition reaches only the clause after it.
                reach = (
                    pieces[max(0, index - 3) : index + 3]
                    if punctuated
                    else pieces[max(0, index - 1) : index + 1]
                )
                scope = plain(" ".join(word for near in reach for word in near))
                yield Clause(said, plain(said), scope, sentence.rstrip().endswith("?"), before)
                before = said


def _pieces(spoken: list[str], punctuated: bool) -> Iterator[list[str]]:
    keys = [plain(word) for word in spoken]
    start = 0
    for at in range(1, len(spoken)):
        ahead = " ".join(keys[at : at + 6])
        runs_on = (
            not punctuated
            and at - start > 2
            and keys[at - 1] not in _PREPOSITIONS
            and _NOUN_SUBJECT.match(ahead)
        )
        if keys[at] not in _SUBJECTS and not _WEAK_SUBJECT.match(ahead) and not runs_on:
            continue
        if keys[at] in ("my", "our", "it", "that", "you") and keys[at - 1] in _PREPOSITIONS:
            continue
        if spoken[at] == "I,":
            continue  # a letter, in a name that is being spelt
        joined = keys[at - 1] in _JOINS
        if joined and keys[at] == "i" and at > 1 and spoken[at - 2][-1] != "," and at - start <= 4:
            continue  # "my wife and I"
        if at - start <= 6 and WHEN.fullmatch(plain(" ".join(_without_opener(spoken[start:at]))) + " "):
            continue  # "last Friday, I went"
        after_pause = spoken[at - 1][-1] in ",:"
        if joined or after_pause or not (punctuated or keys[at - 1] in _BINDERS):
            end = at
            while end > start and keys[end - 1] in _JOINS:
                end -= 1
            yield spoken[start:end]
            start = at
    yield spoken[start:]


def _without_opener(spoken: list[str]) -> list[str]:
    opener = _OPENERS.match("".join(f"{plain(word).replace(' ', '')} " for word in spoken[:12]))
    return spoken[opener.group().count(" ") if opener else 0 :]
