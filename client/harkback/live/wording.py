"""When an interim transcript and a final one ask the same thing."""

# Recognisers add these when they commit a transcript. Inside a word they change its meaning: 3.5, we're.
_SENTENCE_MARKS = '.,!?;:…¿¡"“”。、，！？'

EARLY_ANSWER_SECONDS = 10.0
"""How long an answer to an interim transcript stays good. No pause before the end of a turn is longer."""


def words_of(transcript: str) -> tuple[str, ...]:
    """The words, without the capitals and punctuation that nobody spoke."""
    bare = (_without_marks(word) for word in transcript.casefold().replace("’", "'").split())
    return tuple(word for word in bare if word)


def _without_marks(word: str) -> str:
    word = word.rstrip(_SENTENCE_MARKS)
    is_fraction = word.startswith(".") and word[1:2].isdigit()
    return word if is_fraction else word.lstrip(_SENTENCE_MARKS)
