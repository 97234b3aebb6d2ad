"""Word classes that several rules share. Every rule reads `plain` text."""

import re

_APOSTROPHES = str.maketrans("", "", "'’")
_NOT_WORDS = re.compile(r"[\W_]+")


def plain(text: str) -> str:
    """Lower case without punctuation, so that typed and recognised speech look alike."""
    return _NOT_WORDS.sub(" ", text.lower().translate(_APOSTROPHES)).strip()


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def one_of(listed: str) -> str:
    """A pattern for any of the listed words. An underscore stands for a space."""
    return "(?:" + "|".join(listed.split()).replace("_", " ") + ")"


def whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


WOMAN = one_of(
    "wife girlfriend fiancee mother mum mom mam ma sister daughter aunt auntie niece grandmother grandma "
    "granny gran nan granddaughter stepmother stepdaughter"
)
MAN = one_of(
    "husband boyfriend fiance father dad brother son uncle nephew grandfather grandpa grandad grandson "
    "stepfather stepson"
)
RELATIVE = (
    f"(?:{WOMAN}|{MAN}|{one_of('partner spouse ex cousin child children kid baby twin parent sibling')})s?"
)
PET = (
    one_of("dog puppy pup cat kitten rabbit horse pony parrot budgie hamster turtle tortoise snake pet")
    + "s?"
)
COMPANION = f"(?:{RELATIVE}|{PET}|{one_of('friend pal buddy mate neighbou?r colleague coworker')}s?)"
HELPER = one_of(
    "doctor gp physician dentist vet therapist counsell?or physio cardiologist surgeon midwife nurse carer "
    "caregiver pharmacist optician lawyer solicitor accountant landlord landlady manager boss supervisor "
    "teacher tutor coach trainer plumber electrician mechanic cleaner hairdresser barber roommate flatmate "
    "housemate assistant"
)
PERSON = f"(?:{COMPANION}|{HELPER})"

NUMBER = (
    r"(?:\d\w*|"
    + one_of(
        "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
        "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand "
        "million half once twice"
    )
    + ")"
)
STREET = one_of("street road avenue lane drive court terrace crescent square boulevard")
WEEKDAY = one_of("monday tuesday wednesday thursday friday saturday sunday weekend") + "s?"

ADVERB = (
    r"(?:(?!(?:app|supp|rep|ral|comp|multip)ly\b)\w{3,}ly|"
    + one_of(
        "just now still also always never ever often sometimes only already even both all quite no_longer"
    )
    + ")"
)
# "I", "we've just", "I am now" and the like, with the space that follows.
SELF = rf"(?:i|im|ive|we|weve|were)(?: (?:am|are|have|had|been|{ADVERB})){{0,3}} "
NEGATION = one_of("not no never dont doesnt didnt cant cannot wont isnt arent wasnt havent hasnt aint nor")

PAST_VERB = (
    r"(?:\w+[^e\W]ed|"
    + one_of(
        "was were had did went got came took made gave bought sold left lost won met ran saw said told found "
        "began broke built caught chose drove ate fell felt flew forgot grew heard held hit hurt kept knew "
        "led paid put quit read rode rang sang sat sent set slept spent spoke stood swam taught thought "
        "threw tore woke wore wrote became brought cut drank drew dug fed fought hung lent let lit meant "
        "shot shut split stole stuck swore understood agreed learnt burnt dealt blew froze hid sank stung bit"
    )
    + ")"
)

# A time that opens a clause, with the space that follows.
WHEN = re.compile(
    r"(?:(?:last|this|next|on|in|since|every) (?:\w+ )?(?:night|morning|week|month|year|summer|winter|"
    rf"{WEEKDAY}|\d+)"
    r"|yesterday|today|tomorrow|tonight|recently|lately|now|these days|(?:\w+ ){1,3}ago) "
)
