"""Entities supplied in advance. Each joins the linker's profiles only when a text first names it."""

from collections.abc import Sequence
from dataclasses import dataclass

from harkback_graph.entities import THING
from harkback_graph.linking.profiles import Profiles
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.roles import split_title
from harkback_graph.text.mishearing import misheard_phrases
from harkback_graph.text.phrases import Phrases
from harkback_graph.text.sounds import sound_keys

_MOST_NAMESAKES = 16
_SHORTEST_SOUND = 3  # consonants


@dataclass(frozen=True, slots=True)
class CatalogueEntry:
    id: str
    name: str
    type: str = THING
    aliases: Sequence[str] = ()


class Catalogue:
    """Its entities have negative ids, which `entry` turns back into entries."""

    def __init__(self) -> None:
        self._entries: list[CatalogueEntry] = []
        self._name_count = 0
        self._by_name: Phrases[list[int]] = Phrases()
        self._by_sound: dict[str, list[str]] = {}
        # Sounds cost more than all else, so a name of several words gets them only once a text has one of
        # its words as spelt. A name of one word waits under "", for the first lower-case text.
        self._unsounded: dict[str, list[str]] = {}

    def __len__(self) -> int:
        """How many names and aliases it has."""
        return self._name_count

    def add(self, entry: CatalogueEntry) -> None:
        self._entries.append(entry)
        self._name_count += 1 + len(entry.aliases)
        for key in {split_title(name, entry.type)[1] for name in (entry.name, *entry.aliases)} - {""}:
            namesakes = self._by_name.setdefault(key, [])
            if not namesakes:
                for word in key.split() if " " in key else [""]:
                    self._unsounded.setdefault(word, []).append(key)
            namesakes.append(-len(self._entries))

    def entry(self, entity: int) -> CatalogueEntry | None:
        return self._entries[-entity - 1] if entity < 0 else None

    def introduce(self, markup: Markup, profiles: Profiles) -> None:
        """Teach the profiles each entry that this turn may name."""
        words = markup.words
        keys = [match[1] for first in range(len(words)) if (match := self._by_name.match(words, first))]
        if not markup.cased:
            self._add_sounds(["", *(word.key for word in words)])
            keys += [key for _, _, key in misheard_phrases(words, self._by_sound)]
        for key in keys:
            for entity in (self._by_name.get(key) or [])[:_MOST_NAMESAKES]:
                if entity not in profiles.by_id:
                    entry = self._entries[-entity - 1]
                    for name in (entry.name, *entry.aliases):
                        profiles.learn_name(entity, name, entry.type)

    def _add_sounds(self, words: list[str]) -> None:
        for key in [key for word in words for key in self._unsounded.pop(word, ())]:
            for sound in sound_keys(key):
                alike = self._by_sound.setdefault(sound, [])
                if len(alike) < _MOST_NAMESAKES and len(sound) >= _SHORTEST_SOUND and key not in alike:
                    alike.append(key)
