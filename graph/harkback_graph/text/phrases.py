"""A dictionary of phrases, searched at a cost that does not depend on its size."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from harkback_graph.text.words import Word, keys_of, singular

Value = TypeVar("Value")

_LONGEST = 12  # words


class Phrases(Generic[Value]):
    def __init__(self, entries: Iterable[tuple[str, Value]] = ()) -> None:
        self._values: dict[str, Value] = {}
        self._longest: dict[str, int] = {}  # by first word
        for key, value in entries:
            self.setdefault(key, value)

    def setdefault(self, key: str, value: Value) -> Value:
        first = key.partition(" ")[0]
        self._longest[first] = max(self._longest.get(first, 0), min(key.count(" ") + 1, _LONGEST))
        return self._values.setdefault(key, value)

    def get(self, key: str) -> Value | None:
        return self._values.get(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def match(self, words: list[Word], first: int) -> tuple[int, str, Value] | None:
        """The stop, key and value of the longest phrase that starts here. It may end in an added "s"."""
        opening = words[first].key
        longest = self._longest.get(opening) or (opening[-1] == "s" and 1)
        if not longest:
            return None
        limit = first + 1
        while limit < min(first + longest, len(words)) and words[limit].gap in ("", "-", ".", "&", "/"):
            limit += 1
        for stop in range(limit, first, -1):
            written = keys_of(words, first, stop)
            for key in (written, singular(written), written.removesuffix("s")):
                if key in self._values:
                    return stop, key, self._values[key]
        return None
