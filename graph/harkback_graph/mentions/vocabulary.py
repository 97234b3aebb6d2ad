"""Mentions known from a list or by their ending: medicines, conditions, and the operator's own types."""

import re
from collections.abc import Iterable, Mapping

from harkback_graph.entities import Form
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import Span
from harkback_graph.text.lexicon import GIVEN_NAMES, RARE, UNCOMMON, commonness, read_list
from harkback_graph.text.mishearing import misheard_phrases
from harkback_graph.text.phrases import Phrases
from harkback_graph.text.sounds import sound_keys
from harkback_graph.text.words import key_of, keys_of

# Generic drug names are built on stems that the WHO assigns, and diagnoses on Greek endings.
_ENDINGS = {
    "medication": re.compile(
        r"(pril|sartan|olol|dipine|statin|prazole|tidine|cillin|mycin|micin|cycline|oxacin|azole|[oia]vir|[uio]mab"
        r"|tinib|gliptin|gliflozin|glutide|triptan|oxetine|triptyline|azepam|azolam|apine|idone|caine|profen|coxib"
        r"|[ao]sone|olone|onide|terol|thiazide|semide|dronate|xaban|parin|setron|afil|osin|azine|izine|adine)$"
    ),
    "condition": re.compile(r"(itis|osis|a?emia|algia|opathy|noma|coma|phoma|plegia|thermia|cardia|phobia)$"),
}
_CONDITION_HEADS = {"disease", "syndrome", "disorder", "deficiency", "palsy"}
_DOSING = re.compile(
    r"(prescribed( me| him| her)?|(put|started) (me|him|her) on|(dose|mg|milligrams) of|take my)$"
)
_DOSES = {"mg", "milligram", "milligrams", "mcg", "micrograms", "tablets"}
_SHORTEST_MISHEARD = 4  # consonants

BUILT_IN = Phrases((term, type) for type, terms in read_list("vocabulary").items() for term in terms)
_MEDICINES_BY_SOUND = {
    sound: [term]
    for term in read_list("vocabulary")["medication"]
    for sound in sound_keys(term)
    if len(sound) >= _SHORTEST_MISHEARD and " " not in term and len(term) >= 8
}


def own_vocabulary(terms_by_type: Mapping[str, Iterable[str]]) -> Phrases[str]:
    return Phrases(
        (key, type) for type, terms in terms_by_type.items() for term in terms if (key := key_of(term))
    )


def find_own_terms(markup: Markup, vocabulary: Phrases[str]) -> None:
    for index in range(len(markup.words)):
        if (match := vocabulary.match(markup.words, index)) and markup.is_free(index, match[0]):
            markup.add(Span(index, match[0], Form.TERM, match[1], match[2], 1.0))


def find_listed_terms(markup: Markup) -> None:
    for index, word in markup.free_words():
        if match := BUILT_IN.match(markup.words, index):
            stop, key, type = match
            is_verb = word.tag.startswith("VB") and type != "activity" and commonness(word.key) > UNCOMMON
            if markup.is_free(index, stop) and not is_verb and not _is_part(markup, index, stop, type):
                form = Form.NAME if type in ("place", "vehicle", "product") else Form.TERM
                markup.add(Span(index, stop, form, key, type))
        elif markup.key(index + 1) in _CONDITION_HEADS and markup.continues(index + 1):
            markup.add(
                Span(index, index + 2, Form.TERM, keys_of(markup.words, index, index + 2), "condition")
            )
        elif 6 < len(word.key) < 30 and commonness(word.key) < UNCOMMON - 0.4:
            for type, ending in _ENDINGS.items():
                if ending.search(word.key) and not _is_part(markup, index, index + 1, type):
                    markup.add(Span(index, index + 1, Form.TERM, word.key, type, 0.8))
                    break


def _is_part(markup: Markup, first: int, stop: int, type: str) -> bool:
    """Whether it is only part of a longer name or thing: "Harrison Ford", "bowling club"."""
    if markup.continues(stop) and type == "activity" and markup.words[stop].tag.startswith("NN"):
        return True
    return markup.words[first].capitalised and (
        (markup.continues(stop) and markup.is_proper(stop))
        or (markup.continues(first) and markup.is_proper(first - 1))
    )


def find_misheard_medicines(markup: Markup) -> None:
    """A recogniser writes a drug that it does not know as words that it does: "met forming"."""
    for first, stop, key in misheard_phrases(markup.words, _MEDICINES_BY_SOUND, loosely=True):
        if markup.is_free(first, stop):
            markup.add(Span(first, stop, Form.TERM, key, "medication", 0.7))


def find_dosed_medicines(markup: Markup) -> None:
    """An unknown word that is prescribed, or comes with a dose."""
    for index, word in markup.free_words():
        if commonness(word.key) < RARE and word.key.isalpha() and word.key not in GIVEN_NAMES:
            lead = " ".join(markup.key(at) for at in range(index - 3, index))
            if _DOSING.search(lead) or any(markup.key(at) in _DOSES for at in range(index + 1, index + 4)):
                markup.add(Span(index, index + 1, Form.TERM, word.key, "medication", 0.7))
