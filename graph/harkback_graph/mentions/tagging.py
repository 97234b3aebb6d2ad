"""Everything that spaCy does: part-of-speech tags, the dependency parse, and the types of unknown names."""

from collections.abc import Sequence

import spacy
from spacy.tokens import Doc

from harkback_graph.entities import THING, Form
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import Span

_TYPES = {
    "PERSON": "person",
    "ORG": "organisation",
    "GPE": "place",
    "LOC": "place",
    "FAC": "place",
    "PRODUCT": "product",
    "EVENT": "event",
    "WORK_OF_ART": "work",
}
_BEFORE_SITES = {"in", "at", "to", "from", "near", "of", "for", "on", "the", "a", "visited", "joined"}
_WINDOW = 3  # words each side of a name
_MOST_NAMES = 8  # a turn
_LONGEST_WORD = 40  # characters, on average; beyond that the text is data, not speech
_BATCH = 64


class Tagger:
    def __init__(self, model: str) -> None:
        self._nlp = spacy.load(model, exclude=["lemmatizer", "attribute_ruler", "senter"])

    def tag(self, turns: Sequence[tuple[Markup, int]]) -> None:
        """Fill in the tag, dependency and head of so many of each turn's first words."""
        texts = [
            markup.text[: min(markup.words[count - 1].end + 4, count * _LONGEST_WORD)]
            for markup, count in turns
        ]
        with self._nlp.memory_zone():
            docs = self._nlp.pipe(texts, disable=["ner"], batch_size=_BATCH)
            for (markup, count), doc in zip(turns, docs, strict=True):
                _copy_tags(doc, markup, count)

    def type_names(self, turns: Sequence[Markup]) -> None:
        """Entity recognition costs more than the rest, so it sees just the words around untyped names."""
        if "ner" not in self._nlp.pipe_names:
            return
        names, windows = [], []
        for markup in turns:
            untyped = [
                span
                for span in markup.spans()
                if span.form == Form.NAME and span.type == THING and not span.guess
            ]
            for span in untyped[:_MOST_NAMES] if markup.cased else ():
                start = markup.words[max(span.first - _WINDOW, 0)].start
                end = markup.words[min(span.stop + _WINDOW, len(markup.words)) - 1].end
                if end - start < 10 * _LONGEST_WORD:
                    names.append((markup, span, markup.words[span.stop - 1].start - start))
                    windows.append(markup.text[start:end])
        others = [name for name in self._nlp.pipe_names if name != "ner"]
        with self._nlp.memory_zone():
            for (markup, span, offset), doc in zip(
                names, self._nlp.pipe(windows, disable=others, batch_size=_BATCH), strict=True
            ):
                label = next(
                    (name.label_ for name in doc.ents if name.start_char <= offset < name.end_char), ""
                )
                span.guess = (
                    _TYPES.get(label, "") if label == "PERSON" or _is_believable(markup, span) else ""
                )


def _is_believable(markup: Markup, name: Span) -> bool:
    """The model takes many a first name that it does not know for a town or a firm."""
    is_acronym = markup.words[name.first].text.isupper()
    return name.stop - name.first > 1 or is_acronym or markup.key(name.first - 1) in _BEFORE_SITES


def _copy_tags(doc: Doc, markup: Markup, count: int) -> None:
    word_at = {word.start: index for index, word in enumerate(markup.words[:count])}
    owners, owner = [], 0  # spaCy splits "shes" and "don't": each token belongs to the last word begun
    for token in doc:
        owner = word_at.get(token.idx, owner)
        owners.append(owner)
    for token in doc:
        if token.idx in word_at:
            word = markup.words[word_at[token.idx]]
            word.tag, word.dependency, word.head = token.tag_, token.dep_, owners[token.head.i]
