"""Names an episode after the things that it dwells on."""

import re
from collections import Counter
from collections.abc import Sequence

from harkback_server.facts.vocabulary import PAST_VERB, words
from harkback_server.language.terms import STOP_WORDS, stem, terms
from harkback_server.turns import Role, Turn

_PHRASES = 3
_READ = 1500  # characters of each turn
_LONGEST = 60

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]\w{0,30}(?: [A-Z]\w{1,30}){0,2}")
_THING = re.compile(r"(?i)\b(?:my|our|the|an?) (?=([^\W\d]{3,30})(?: ([^\W\d]{3,30}))?\b(?!['’]))")
_NO_NOUN = re.compile(rf"{PAST_VERB}|\w+ly|comes?|goes|says?|gets?|like|still|today|yesterday|tomorrow|last|next")
_VAGUE = words(
    "lot bit way thing things time day days week year one first last next little good great new whole best big "
    "photo couple kind sort rest moment minute morning night nice old bad"
)


def make_title(turns: Sequence[Turn]) -> str:
    counts = Counter(term for turn in turns for term in set(terms(turn.text[:_READ])))
    speakers = {turn.speaker.lower() for turn in turns}
    scores: dict[str, float] = {}
    for turn in turns:
        weight = 0.4 if turn.role in (Role.AGENT, Role.TOOL) else 1.0
        for phrase, bonus in _phrases(turn.text[:_READ]):
            stems = [stem(word) for word in phrase.lower().split()]
            if phrase.lower() not in speakers and not speakers.intersection(counts.keys() & stems):
                score = weight * (bonus + sum(counts[each] for each in stems) / len(stems) + 0.4 * len(stems))
                scores[phrase] = max(score, scores.get(phrase, 0))
    chosen: list[str] = []
    for phrase in sorted(scores, key=lambda phrase: -scores[phrase]):
        if len(chosen) < _PHRASES and set(terms(phrase)).isdisjoint(terms(" ".join(chosen))):
            chosen.append(phrase)
    title = ", ".join(chosen) or " ".join(max((turn.text[:_LONGEST] for turn in turns), key=len).split())
    return title[:1].upper() + title[1:]


def _phrases(text: str) -> list[tuple[str, float]]:
    found = [(name, 0.5) for name in _NAME.findall(text) if name.lower() not in STOP_WORDS]
    for first, second in _THING.findall(text):
        has_second = second and second.lower() not in STOP_WORDS and not _NO_NOUN.fullmatch(second)
        phrase = f"{first} {second}" if has_second else first
        if first.lower() not in STOP_WORDS and phrase.split()[-1].lower() not in _VAGUE:
            found.append((phrase, 0.0))
    return found
