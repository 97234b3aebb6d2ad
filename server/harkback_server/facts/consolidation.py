"""Joins facts that are one thing said more and less fully."""

from collections import defaultdict
from collections.abc import Iterable

from harkback_server.facts.statement import Meaning, Statement

_MOST_EXTRA_WORDS = 2
_MOST_COMPARED = 200


def can_be_reworded(statement: Statement) -> bool:
    """Two occasions are never one, and amounts and endings have rules of their own."""
    meaning = statement.meaning
    occasion = meaning.passing or statement.bank in ("events", "current")
    return not (occasion or meaning.measured or meaning.ends or meaning.added or statement.written)


def find_rewordings(meanings: Iterable[Meaning]) -> dict[str, str]:
    """Maps a key to that of the one fuller wording that contains it.

    "Loves hiking" joins "loves hiking in the hills". With "loves hiking at night" as well, it joins neither.
    """
    distinct = {meaning.key: meaning for meaning in sorted(meanings, key=lambda each: sorted(each.words))}
    by_word: defaultdict[str, list[Meaning]] = defaultdict(list)
    for meaning in distinct.values():
        for word in meaning.words:
            by_word[word].append(meaning)

    fuller: dict[str, str] = {}
    for short in sorted(distinct.values(), key=lambda each: -len(each.words)):
        sharing = min((by_word[word] for word in short.words), key=len, default=[])
        if len(sharing) <= _MOST_COMPARED:
            roots = {fuller.get(long.key, long.key) for long in sharing if _contains(long, short)}
            if len(roots) == 1:
                fuller[short.key] = roots.pop()
    return fuller


def _contains(long: Meaning, short: Meaning) -> bool:
    alike = (long.about, long.negated, long.values.keys()) == (
        short.about,
        short.negated,
        short.values.keys(),
    )
    extra = len(long.words) - len(short.words)
    return alike and short.words < long.words and extra <= min(_MOST_EXTRA_WORDS, len(short.words))
