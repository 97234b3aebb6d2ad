"""Rewrites a clause so that it can be read alone, changing nothing but who is meant."""

import re

from harkback_server.facts.vocabulary import ADVERB, MAN, PAST_VERB, PERSON, WOMAN, one_of, plain, words

CALLER = "the caller"

_LABEL = re.compile(
    r"(?:speaker|spk|channel|user|caller|customer|human|participant|unknown|guest)?[\W_]*(?:\d*|[a-z])"
)
_WORD = re.compile(r"(\W*)(.*?)([^\w]*)$", re.DOTALL)
_ADVERB = re.compile(f"{ADVERB}|no|longer|not")
_PAST = re.compile(PAST_VERB)
_BARE_VERB = one_of("is has lives works drives takes likes loves hates prefers owns moved cant doesnt")
_MODALS = words(
    "can cant cannot could couldnt will wont shall must mustnt may might didnt wasnt hadnt used better"
)
_SINGULAR = {"am": "is", "are": "is", "were": "was", "have": "has", "havent": "hasn't", "dont": "doesn't"}
_PLURAL = {"am": "are", "was": "were", "wasnt": "weren't"}
# Each subject's verb after a name, and after "they".
_SUBJECTS = {
    "i": ("", ""),
    "im": (" is", " are"),
    "ive": (" has", " have"),
    "ill": (" will", " will"),
    "we": ("", ""),
    "were": (" is", " are"),
    "weve": (" has", " have"),
    "well": (" will", " will"),
}
_OBJECTS = {
    "my": "their",
    "our": "their",
    "me": "them",
    "us": "them",
    "myself": "themselves",
    "mine": "theirs",
}
_CONTRACTIONS = words("cant dont doesnt didnt wont isnt wasnt havent hasnt mustnt couldnt")
_OTHERS = words("he hes she shes they theyre theyve him her his them their")

_POINTERS = words("it its itll this that thats these those there here one ones same such so both either")
_LISTENER = words("you your youre youve yours youd youll")
_DETERMINERS = words("a an the my our some")
_DANGLING = words(
    "a an the to of in on at for with and but or so is am are was were have has had do did can will my our "
    "been be not about because when like just really very get got going from by as than"
)
_HARMLESS = re.compile(
    r"\b(?:this (?:morning|afternoon|evening|week|weekend|month|year|spring|summer|autumn|fall|winter|"
    r"\w+day)|these days|so (?:much|far|many)|(?<=\w\w\w )that (?=i|we|my|the|\w+s\b|\w+ed\b)|"
    r"(?<!been )one (?!of|that|who))"
)


def name_of(speaker: str) -> str:
    """A diariser's label, such as "Speaker 1", names nobody."""
    return CALLER if _LABEL.fullmatch(speaker.lower()) else speaker


def in_third_person(clause: str, name: str) -> str:
    spoken = clause.split()
    keys = [plain(word) for word in spoken]
    # With someone else in the clause, "they" would be ambiguous.
    crowded = bool(_OTHERS.intersection(keys))
    written: list[str] = []
    named = False
    verbs: dict[str, str] | None = None  # how the verb that is awaited must change
    for at, (word, key) in enumerate(zip(spoken, keys, strict=True)):
        opening, bare, closing = _WORD.match(word[:60]).groups()  # type: ignore[union-attr]
        joined = at > 0 and keys[at - 1] == "and" and keys[0] not in _SUBJECTS and at <= 4  # "Jo and I live"
        by_name = crowded or joined or not named
        if _is_subject(bare, key, at):
            company = ", with others," if key.startswith("we") else ""
            bare = f"{name}{company}{_SUBJECTS[key][0]}" if by_name else f"they{_SUBJECTS[key][1]}"
            verbs = None if _SUBJECTS[key][0] or joined else _SINGULAR if by_name else _PLURAL
            named = True
        elif key in _OBJECTS and bare != "US" and not (key == "mine" and keys[at - 1] in _DETERMINERS):
            possessive = "'s" if key in ("my", "our", "mine") else ""
            bare = name + possessive if by_name and key != "myself" else _OBJECTS[key]
            named = True
        elif verbs is not None and not _ADVERB.fullmatch(key):
            bare = verbs.get(key) or (_singular(bare, key) if verbs is _SINGULAR else bare)
            verbs = None
        if bare in _CONTRACTIONS:
            bare = f"{bare[:-1]}'t"
        written.append(opening + bare + closing + word[60:])
    sentence = " ".join(written)
    return f"{sentence[0].upper()}{sentence[1:]}."


def in_first_person(fact: str, name: str) -> str:
    """Plain, and only as far as the rules need: its subject and first verb."""
    subject = rf"(?:{re.escape(plain(name))}|(?:the )?(?:caller|user)|she|he)"
    said = re.sub(rf"\b{subject}s\b|\b(?:his|her|their)\b", "my", plain(fact))
    found = re.match(rf"(?:{subject} (?:with others )?|(?={_BARE_VERB} ))((?:{ADVERB} )*)(\w+)", said)
    if not found:
        return said
    plural = {"is": "am", "has": "have", "hasnt": "havent", "doesnt": "dont", "was": "was"}
    return f"i {found[1]}{plural.get(found[2], found[2].removesuffix('s'))}{said[found.end() :]}"


def with_antecedent(clause: str, before: str) -> str:
    """Puts a name for an opening "he" or "she", if the clause before is about that one person."""
    opening = re.match(r"(?i)(s?he)(['’]?s)? (?=(\w+))", clause)
    person = re.match(
        rf"(?i:(?:my|our) (?:\w+ )?({PERSON})\b)(?:(?:,| is| is called)? [A-Z]\w+)?|Dr\.? [A-Z]\w+", before
    )
    if not opening or not person:
        return clause
    rest = before[person.end() :]
    if re.search(rf"\b(?:{PERSON}|he|she|him|her)\b|[A-Z]\w", rest):
        return clause
    if re.fullmatch(WOMAN if opening[1].lower() == "he" else MAN, (person[1] or "").lower()):
        return clause
    verb = (" has" if opening[3] == "been" or _PAST.fullmatch(opening[3]) else " is") if opening[2] else ""
    who = re.sub(r"(?:,| is called| is) ", " ", person.group())
    return f"{who}{verb} {clause[opening.end() :]}"


def stands_alone(clause: str) -> bool:
    """Whether a plain clause is whole, and points at nothing outside itself."""
    keys = _HARMLESS.sub(" ", clause).split()
    if not keys or keys[-1] in _DANGLING or _LISTENER.intersection(keys):
        return False
    for at, key in enumerate(keys):
        if key in _OTHERS and not re.search(rf"\b{PERSON}\b", " ".join(keys[:at])):
            return False
    return _POINTERS.isdisjoint(keys)


def _is_subject(bare: str, key: str, at: int) -> bool:
    """Without its apostrophe, "were" or "ill" is a subject only at the start."""
    return key in _SUBJECTS and (key not in ("were", "well", "ill") or at == 0 or not bare.isalpha())


def _singular(verb: str, key: str) -> str:
    if key in _MODALS or _PAST.fullmatch(key) or not verb.isalpha():
        return verb
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return verb + ("es" if re.search(r"(?:s|sh|ch|x|z|o)$", verb) else "s")
