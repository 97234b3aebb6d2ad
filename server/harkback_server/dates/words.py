"""A text as lower-case words with their offsets, and the numbers among them, written or spoken."""

import re

# A hyphen between letters is a space ("twenty-first", "mid-March"); elsewhere it may join a range.
_WORD = re.compile(
    r"\d{4}-\d\d-\d\d|\d{1,2}/\d{1,2}/\d{2,4}|\d{1,2}\.\d{1,2}\.\d{4}|\d+(?:[.:]\d+)?[^\W\d_]*"
    r"|[^\W\d_]+(?:['’][^\W\d_]+)?|[,.;:?!\n–—$£€%]|(?<![^\W\d_])-|-(?![^\W\d_])"
)
_WRITTEN_ORDINAL = re.compile(r"([0-9]{1,4})(?:st|nd|rd|th)")

PUNCTUATION = frozenset(",.;:?!\n–—-") | {""}
SENTENCE_ENDS = frozenset(".;?!\n") | {""}


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _numbered(words: str, start: int, step: int = 1) -> dict[str, int]:
    return {word: start + step * place for place, word in enumerate(words.split())}


_TENS = _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
CARDINALS = _TENS | _numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    1,
)
ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
    1,
) | _numbered(
    "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth", 20, 10
)
VAGUE_COUNTS = {"couple": (2, 3), "few": (2, 5), "several": (3, 7)}

Number = tuple[int, int]  # its value, and the place of the word after it


class Words:
    """`words[place]` is "" past either end. Apostrophes are dropped, as a speech recogniser drops them."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._matches = list(_WORD.finditer(text))
        self.all = [match[0].lower().replace("'", "").replace("’", "") for match in self._matches]

    def __len__(self) -> int:
        return len(self.all)

    def __getitem__(self, place: int) -> str:
        return self.all[place] if 0 <= place < len(self.all) else ""

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        """The characters that the words from `start` up to `end` cover."""
        return self._matches[start].start(), self._matches[end - 1].end()

    def written(self, place: int) -> str:
        return self._matches[place][0]

    def _follows_apostrophe(self, place: int) -> bool:
        return self.text.endswith((" '", " ’"), 0, self._matches[place].start())

    def skip(self, place: int, *optional: str) -> int:
        """The place after those of the `optional` words that stand here, in their order."""
        for word in optional:
            place += self[place] == word
        return place

    def cardinal(self, place: int) -> Number | None:
        word = self[place]
        if word.isdecimal() and len(word) <= 4:
            return int(word), place + 1
        if word in _TENS and CARDINALS.get(self[place + 1], 10) < 10:
            return _TENS[word] + CARDINALS[self[place + 1]], place + 2
        return (CARDINALS[word], place + 1) if word in CARDINALS else None

    def ordinal(self, place: int) -> Number | None:
        word = self[place]
        if word in _TENS and ORDINALS.get(self[place + 1], 10) < 10:
            return _TENS[word] + ORDINALS[self[place + 1]], place + 2
        if word in ORDINALS:
            return ORDINALS[word], place + 1
        written = _WRITTEN_ORDINAL.fullmatch(word)
        return (int(written[1]), place + 1) if written else None

    def count(self, place: int) -> tuple[int, int, int] | None:
        """ "Three", "a", "a couple of", "two or three": the least, the most and the next place."""
        after = self.skip(place, "a")
        if self[after] in VAGUE_COUNTS:
            return *VAGUE_COUNTS[self[after]], self.skip(after + 1, "of")
        if self[place + 1] == "hundred" and (hundreds := CARDINALS.get(self[place], self[place] == "a")):
            rest = self.cardinal(self.skip(place + 2, "and")) or (0, place + 2)
            return 100 * hundreds + rest[0], 100 * hundreds + rest[0], rest[1]
        if self[place] in ("a", "an"):
            return 1, 1, place + 1
        if not (least := self.cardinal(place)):
            return None
        most = self[least[1]] == "or" and self.cardinal(least[1] + 1)
        return (least[0], *most) if most and most[0] > least[0] else (least[0], *least)

    def year(self, place: int) -> Number | None:
        """ "2023", "'23", "twenty twenty three", "twenty oh five", "two thousand and nine"."""
        word, following = self[place], self[place + 1]
        if len(word) == 4 and word.isdecimal():
            return (int(word), place + 1) if 1900 <= int(word) < 2100 else None
        if len(word) == 2 and word.isdecimal() and self._follows_apostrophe(place):
            return int(word) + (2000 if int(word) < 50 else 1900), place + 1
        if (word, following) == ("two", "thousand"):
            rest = self.cardinal(self.skip(place + 2, "and"))
            return (2000 + rest[0], rest[1]) if rest and rest[0] < 100 else (2000, place + 2)
        if word in ("nineteen", "twenty") and (rest := self.cardinal(self.skip(place + 1, "oh"))):
            fits = rest[0] < 10 if following == "oh" else 10 <= rest[0] < 100
            return (CARDINALS[word] * 100 + rest[0], rest[1]) if fits else None
        return None
