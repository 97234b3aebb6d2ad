"""A quick count of an LLM's tokens that errs high. `docs/context.md` gives the rules and their error."""

import re
from bisect import bisect_right

from harkback_graph.text.lexicon import RARE, commonness

CHARACTERS_A_TOKEN = 4  # no text is counted as fewer tokens than this gives

_PIECE = re.compile(r"'?[A-Z]?[a-z]+|[A-Z]+|[0-9]{1,3}|.", re.DOTALL)
_ONE_TOKEN = 3.0  # the commonness from which an English word is nearly always one token
_PAST_CYRILLIC = "\u0460"
_MOST_CACHED = 50_000
_LONGEST_CACHED = 40  # characters

# From each code point on, the tokens that a character takes. None: its bytes, the most possible.
_SCRIPTS = (
    (0x0000, 1.0),
    (0x0080, 1.2),  # accented Latin
    (0x0250, None),
    (0x0370, 1.15),  # Greek
    (0x0400, 0.75),  # Cyrillic
    (0x0460, None),
    (0x05D0, 1.3),  # Hebrew
    (0x05F0, None),
    (0x0620, 1.0),  # Arabic
    (0x0650, None),
    (0x0900, 1.6),  # Devanagari, Bengali
    (0x0A00, 2.2),  # the other scripts of India
    (0x0B00, None),
    (0x0B80, 2.2),
    (0x0E00, 1.2),  # Thai
    (0x0E80, None),
    (0x2010, 1.0),  # dashes, quotes, the ellipsis
    (0x2027, None),
    (0x3000, 1.2),  # kana
    (0x3100, None),
    (0x4E00, 1.8),  # Han
    (0xA000, None),
    (0xAC00, 1.6),  # Hangul
    (0xD7B0, None),
)
_SCRIPT_STARTS = [start for start, _ in _SCRIPTS]


def count_tokens(text: str) -> int:
    """The sum over lines, each with its line break, so a text can be budgeted a line at a time."""
    return sum(map(line_tokens, text.split("\n"))) if text else 0


def line_tokens(line: str) -> int:
    return max(round(sum(map(_word_tokens, line.split()))), len(line) // CHARACTERS_A_TOKEN) + 1


class _WordTokens(dict[str, float]):
    """A plain look-up is several times faster than a call to a cached function."""

    def __missing__(self, word: str) -> float:
        # A space joins the letters after it, but not a digit or most other scripts.
        space = word[0].isdigit() or (word[0] >= _PAST_CYRILLIC and word[0] not in "…–—“‘")
        tokens = space + sum(map(_piece_tokens, _PIECE.findall(word)))
        if len(self) >= _MOST_CACHED:
            self.clear()
        if len(word) <= _LONGEST_CACHED:
            self[word] = tokens
        return tokens


_word_tokens = _WordTokens().__getitem__


def _piece_tokens(piece: str) -> float:
    if len(piece) == 1:
        rate = _SCRIPTS[bisect_right(_SCRIPT_STARTS, ord(piece)) - 1][1]
        return rate or len(piece.encode(errors="surrogatepass"))
    if piece.isdigit() or piece in ("'s", "'t", "'m", "'d", "'re", "'ve", "'ll"):
        return 1
    if piece[0] == "'":
        return 1 + _piece_tokens(piece[1:])
    usage = 0 if piece.isupper() else commonness(piece.lower())
    return 1 if usage >= _ONE_TOKEN else 2 if usage >= RARE else 0.6 * len(piece)
