"""A turn's words and the spans found in them so far. Earlier rules claim words before later ones."""

from collections.abc import Iterator

from harkback_graph.entities import Form
from harkback_graph.mentions.parsed import Span
from harkback_graph.text.lexicon import DETERMINERS, FUNCTION_WORDS
from harkback_graph.text.words import Word, is_cased, joined, key_at, split_words

_ARTICLES = DETERMINERS - {"that", "her"}


class Markup:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words: list[Word] = split_words(text)
        self.cased = is_cased(text, self.words)
        self._claims: list[Span | None] = [None] * len(self.words)

    def add(self, span: Span) -> Span:
        """Claim the span's words, but for those of a span nested in it."""
        for index in range(span.first, span.stop):
            self._claims[index] = self._claims[index] or span
        return span

    def remove(self, span: Span) -> None:
        for index in range(span.first, span.stop):
            if self._claims[index] is span:
                self._claims[index] = None

    def span_at(self, index: int) -> Span | None:
        return self._claims[index] if 0 <= index < len(self.words) else None

    def last_before(self, span: Span, *forms: Form) -> Span | None:
        claims = (self._claims[index] for index in range(span.first - 1, -1, -1))
        return next((claim for claim in claims if claim and claim.form in forms), None)

    def spans(self) -> list[Span]:
        return list({span.stop: span for span in self._claims if span}.values())

    def is_free(self, first: int, stop: int) -> bool:
        return first >= 0 and stop <= len(self.words) and not any(self._claims[first:stop])

    def free_words(self) -> Iterator[tuple[int, Word]]:
        """The words that could start a mention, skipping those claimed meanwhile."""
        for index, word in enumerate(self.words):
            if not self._claims[index] and word.key not in FUNCTION_WORDS:
                yield index, word

    def continues(self, index: int) -> bool:
        """Whether this is a free content word that can extend the phrase before it."""
        return joined(self.words, index) and not self._claims[index] and self.key(index) not in FUNCTION_WORDS

    def key(self, index: int) -> str:
        return key_at(self.words, index)

    def has_article(self, index: int) -> bool:
        """Whether a determiner comes just before. "That" and "her" also come before a name."""
        return joined(self.words, index) and self.key(index - 1) in _ARTICLES

    def is_proper(self, index: int) -> bool:
        """Whether the word has a capital that its place in the sentence does not explain."""
        word = self.words[index]
        return self.cased and word.capitalised and not word.opens_sentence and word.key != "i"


def may_be_noun(word: Word) -> bool:
    if word.tag:
        return word.tag.startswith("NN")
    return word.key not in FUNCTION_WORDS and not word.key.endswith(("ed", "ly", "ing"))
