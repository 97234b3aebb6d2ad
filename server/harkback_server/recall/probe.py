"""A topic, turned into what a history can be searched with."""

import re
from functools import lru_cache
from typing import NamedTuple

from harkback_server.concurrency.alongside import alongside
from harkback_server.history.history import History
from harkback_server.language.embedder import Embedder, Vectors
from harkback_server.language.terms import STOP_WORDS, words
from harkback_server.recall.hits import Topic
from harkback_server.recall.intent import Intent, read_intent
from harkback_server.recall.keywords import Keywords, find_keywords

_MOST_SPEAKERS = 64  # the most talkative ones can be asked about by name
# Transcripts label speakers by their part or by a letter, too.
_NOT_NAMES = STOP_WORDS | {
    *"bcdefgh",
    "user",
    "caller",
    "customer",
    "agent",
    "assistant",
    "bot",
    "speaker",
    "tool",
}
_TITLES = ("dr", "doctor", "mr", "mrs", "ms", "miss", "prof", "professor", "nurse")
_MY, _YOUR = re.compile(r"\bI['’]s\b"), re.compile(r"\byou['’]s\b")


class Probe(NamedTuple):
    topic: Topic
    vector: Vectors
    unrelated: float  # the cosine that the embedding model gives to texts with nothing in common
    speakers: tuple[str, ...]  # those named, in the order of the query
    keywords: Keywords
    intent: Intent


def make_probe(history: History, topic: Topic, embedder: Embedder) -> Probe:
    speakers, text = _take_out_speakers(history, topic.text)
    vector, read = alongside(
        lambda: embedder.embed_query(text), lambda: (find_keywords(history, text), read_intent(topic.text))
    )
    return Probe(topic, vector, embedder.unrelated, speakers, *read)


def _take_out_speakers(history: History, text: str) -> tuple[tuple[str, ...], str]:
    """People say "I" of themselves, so a speaker's name says whose turns to read, not what is in them."""
    said = set(words(text))
    names = {speaker: _name_of(speaker) for speaker, _ in history.speakers.most_common(_MOST_SPEAKERS)}
    mentions = [
        (found.start(), -found.end(), speaker, found.re)
        for speaker, name in names.items()
        if name and name[0] in said and (found := name[1].search(text))
    ]
    speakers: list[str] = []
    for _, _, speaker, pattern in sorted(mentions):
        if pattern.search(text):  # unless a namesake's fuller name has taken it
            text = pattern.sub("you" if speakers else "I", text)
            speakers.append(speaker)
    if speakers:
        text = _YOUR.sub("your", _MY.sub("my", text))
    return tuple(speakers), text


@lru_cache(maxsize=1024)
def _name_of(speaker: str) -> tuple[str, re.Pattern[str]] | None:
    """The word that a speaker goes by, and a pattern for it with any title and the rest of the name."""
    name = [word for word in words(speaker) if word not in _TITLES]
    if not name or name[0] in _NOT_NAMES or name[0].isdigit():
        return None
    first, rest = re.escape(name[0]), "".join(f"[ -]{re.escape(word)}" for word in name[1:])
    return name[0], re.compile(rf"\b(?:(?:{'|'.join(_TITLES)})\.? )?{first}(?:{rest})?\b", re.IGNORECASE)
