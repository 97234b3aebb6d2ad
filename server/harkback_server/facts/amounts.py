"""Doses, prices, times and days: a thing and its amount, which a new amount replaces."""

import re

from harkback_server.facts.vocabulary import NUMBER, SELF, WEEKDAY, one_of, whole_words

# Generic drug names are built on these stems.
_MEDICINE = whole_words(
    r"insulin|lithium|aspirin|melatonin|\w{2,}"
    + one_of(
        "statin pril olol ilol sartan dipine formin azole oxetine faxine traline ptyline pram zepam "
        "thyroxine cillin mycin farin xaban semide thiazide isone olone pentin balin amate glutide gliptin "
        "flozin triptan profen adol odone idone apine purinol trexate trigine etam osin"
    )
)
_UNIT = whole_words(
    r"\d* ?(?:mg|mcg)|milligrams?|micrograms?|dose|dosage|units of|(?:once|twice|times) (?:a day|daily)"
)
_ADJUSTED = one_of(
    "doubled halved raised lowered increased decreased reduced upped bumped cut changed adjusted"
)
_TAKEN = whole_words(
    rf"{SELF}(?:take|taking|on)|(?:me on|is|is now|(?:up|down) to) (?:a )?{NUMBER}|{_ADJUSTED}"
)
_ADJUSTMENT = whole_words(_ADJUSTED)
_AMOUNT = whole_words(f"{NUMBER}|{WEEKDAY}")
_FORMER = re.compile(rf"\b(?:from|instead of) (?:a )?(?:{NUMBER} ?)+")
_CIRCUMSTANCE = re.compile(
    rf"\b(?:(?:for|with|before|after|because|since) (?:my |the |a )?\w+(?: pressure)?|at {NUMBER})"
)
_SETTING = re.compile(
    r"(?:(?:my |our |the )((?:\w+ ){1,4}?)(?:(?:is|are|costs?) (?:now )?(?:at |on )?|"
    r"(?:is going|has gone|went|was \w+ed|has been \w+ed) (?:up |down )?to )"
    rf"|(?:\w+ ){{1,4}}(?:{_ADJUSTED}|moved|change) (?:my|our|the) ((?:\w+ ){{1,3}}?)(?:up |down )?to )"
    rf"(?:a )?(?:{NUMBER}|{WEEKDAY})\b"
)
_ONE_OCCASION = whole_words(
    rf"{SELF}(?:took|taken|missed|skipped|forgot|bought|ordered)|by (?:mistake|accident)"
)
_UNSAID = "(changed)"


def stated_dose(claim: str) -> tuple[str, frozenset[str]] | None:
    """The words for the medicine, and the amount, in a plain claim."""
    if _ONE_OCCASION.search(claim):
        return None
    medicines, has_unit = _MEDICINE.findall(claim), bool(_UNIT.search(claim))
    if not (has_unit and medicines) and not ((has_unit or medicines) and _TAKEN.search(claim)):
        return None
    essential = _CIRCUMSTANCE.sub("", _FORMER.sub("", claim))
    amount = _amount(essential) or frozenset([_UNSAID] if _ADJUSTMENT.search(claim) else ())
    return (" ".join(medicines) or _AMOUNT.sub("", essential), amount) if amount else None


def stated_amount(claim: str) -> tuple[str, frozenset[str]] | None:
    """The same for anything else, as in "the rent is 900"."""
    found = _SETTING.match(claim)
    return (found[1] or found[2], _amount(_FORMER.sub("", claim))) if found else None


def _amount(said: str) -> frozenset[str]:
    return frozenset(re.sub(r"(?<=\d)\D+$|s$", "", word) for word in _AMOUNT.findall(said))
