"""Tells when speech says something lasting about its speaker, and when a question touches on it."""

from harkback_server.facts.concerns import CONCERNS, DRUG, FEAR, FOOD, MEALS, MEDICINE, REACTION
from harkback_server.facts.vocabulary import one_of, whole_words
from harkback_server.language.terms import terms

# The ways of saying that something is so for good, whatever it is.
LASTING = whole_words(
    rf"{REACTION}|{FEAR}|(?:i|ive|im) (?:\w+ )?(?:never|always)|not allowed|"
    r"i (?:\w+ )?(?:cant|cannot|mustnt|wont|dont)(?! (?:know|think|believe|wait|remember|care|mind|want))|"
    r"(?:makes?|gives?) me|i get \w+|for (?:\w+ )?years|i (?:grew up|was raised)|"
    r"since (?:i was|birth|childhood)|from (?:birth|childhood)|(?:all|whole) (?:of )?(?:my )?life|"
    r"lifelong|for (?:life|good)|permanent\w*|i was born|when i was \w+|diagnosed|blood (?:type|group)|"
    r"always (?:have|has) been"
)
_OWN = whole_words(r"i|im|ive|me|my")
_DENIED = whole_words(
    r"(?:not|no|never|isnt|arent|dont have|no longer) (?:"
    r"(?:a|an|any|known|food|really|actually|been|had|even|diagnosed|with) ){0,3}"
    r"(?:allerg\w+|diabet\w+|pregnant|vegan|vegetarian|afraid|scared|asthma\w*|deaf|colou?r ?blind|"
    r"left ?handed|epilep\w+|claustrophobi\w+|intoleran\w+)|(?:dont|doesnt|never) (?:make|"
    r"give)s? me(?: \w+){1,2}"
)
_ALLERGEN = whole_words(f"{FOOD}|{DRUG}")
_ALLERGIC_TO = whole_words(r"allergic to ((?:\w+ )*?(?:and|or) \w+)")
# Of these there is little more to say than that they are so.
_ALL_OR_NOTHING = ("colour vision", "handedness", "swimming", "heights", "confined spaces", "vegetarian")


def find_concerns(said: str) -> list[str]:
    """The concerns that a short stretch of plain speech may raise about its speaker."""
    if not _OWN.search(said):
        return []
    said = _DENIED.sub("", said)
    return [concern.name for concern in CONCERNS if all(sign.search(said) for sign in concern.signs)]


def concern_subjects(claim: str) -> list[str]:
    """What tells one standing fact from another, whatever the wording: "peanut" for a peanut allergy."""
    names = find_concerns(claim)
    if {"food allergy", "drug allergy"} & set(names):
        allergens = " ".join([*_ALLERGEN.findall(claim), *_ALLERGIC_TO.findall(claim)])
        return sorted({"allergy", *terms(allergens)} - {"food"})
    return [name for name in names if name in _ALL_OR_NOTHING]


# A small embedding model knows few dishes and drugs by name, and here a miss matters most.
_EATING = one_of(
    "eat eating taste menu hungry breakfast brunch lunch dinner supper snack dessert meal restaurant "
    "takeaway takeout buffet bake cook recipe sauce soup stew salad sandwich burger pie tart pastry cake "
    "cookie biscuit brownie muffin pancake pudding chocolate ice_cream granola pesto hummus falafel kebab "
    "shawarma baklava tagine curry korma masala biryani samosa dosa dal noodle ramen laksa pho satay "
    "pad_thai kung_pao stir_fry dumpling dim_sum tempura teriyaki sushi kimchi taco burrito enchilada mole "
    "ceviche gumbo chowder paella tapas risotto lasagn[ae] carbonara pizza pasta tiramisu marzipan praline "
    "nougat quiche omelette jollof"
)
_TREATMENT = (
    rf"{DRUG}|prescri\w+|pills?|tablets?|\w+(?:floxacin|cycline|azole|profen|caine)|paracetamol|"
    r"acetaminophen|naproxen"
)
_NAMED = ((whole_words(f"{_EATING}s?|{FOOD}"), MEALS[0]), (whole_words(_TREATMENT), MEDICINE[0]))
_TOUCHED = [
    (pattern, [place for place, concern in enumerate(CONCERNS) if subject in concern.bears_on])
    for pattern, subject in _NAMED
]


def concerns_touched(question: str) -> list[int]:
    """Places in `CONCERNS`, for a plain question that names a food or a medicine."""
    return [place for pattern, places in _TOUCHED if pattern.search(question) for place in places]
