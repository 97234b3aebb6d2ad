"""The order in which the rules read a turn."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from harkback_graph.mentions import descriptions, names, vocabulary
from harkback_graph.mentions.appositions import join_appositions
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.numbered import find_numbered
from harkback_graph.mentions.parsed import ParsedTurn
from harkback_graph.mentions.relations import find_relations
from harkback_graph.mentions.terms import find_terms
from harkback_graph.mentions.titled import find_titled

if TYPE_CHECKING:
    from harkback_graph.mentions.tagging import Tagger


class MentionFinder:
    """Without a tagger it still finds names, descriptions and listed terms, but no other nouns."""

    def __init__(
        self, tagger: "Tagger | None" = None, own_terms: Mapping[str, Iterable[str]] | None = None
    ) -> None:
        self._tagger = tagger
        self._own_terms = vocabulary.own_vocabulary(own_terms or {})

    def parse(self, turns: Sequence[tuple[str, int]]) -> list[ParsedTurn]:
        """Each turn is its text, and how many of its words the model may read. The rules read them all."""
        markups = [Markup(text) for text, _ in turns]
        counts = [min(len(markup.words), most) for markup, (_, most) in zip(markups, turns, strict=True)]
        tagged = [(markup, count) for markup, count in zip(markups, counts, strict=True) if count]
        if self._tagger:
            self._tagger.tag(tagged)
        relations = []
        for markup in markups:
            self.mark_names(markup)
            find_terms(markup)
            join_appositions(markup)
            relations.append(tuple(find_relations(markup)))
        if self._tagger:
            self._tagger.type_names([markup for markup, _ in tagged])
        return [
            ParsedTurn(tuple(markup.spans()), found) for markup, found in zip(markups, relations, strict=True)
        ]

    def mark_names(self, markup: Markup) -> None:
        """Mark all but the plain nouns, the surest rules first."""
        vocabulary.find_own_terms(markup, self._own_terms)
        find_numbered(markup)
        find_titled(markup)
        descriptions.find_pronouns(markup)
        descriptions.find_descriptions(markup)
        vocabulary.find_listed_terms(markup)
        if not markup.cased:
            vocabulary.find_misheard_medicines(markup)
        names.find_lower_case_places(markup)
        vocabulary.find_dosed_medicines(markup)
        names.find_names(markup)
        descriptions.find_owned_by_names(markup)
