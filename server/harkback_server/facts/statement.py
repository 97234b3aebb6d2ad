"""One saying of a fact: what a distiller produces and the journal keeps."""

from dataclasses import dataclass

import msgspec


@dataclass(frozen=True, slots=True)
class Draft:
    """A distiller's output."""

    text: str
    claim: str  # the same in the first person and plain, for the rules that compare facts
    sources: tuple[int, ...]  # turn numbers; the first is the turn that says it
    bank: str
    durable: bool = False
    tags: tuple[str, ...] = ()
    follows_a_change: bool = False  # "Dr Rao has retired. My doctor is Dr Finch."


class Meaning(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What decides whether two statements repeat or replace each other. Words are stems."""

    key: str  # equal for repeats
    about: str  # the speaker, and the relative or pet if it is about one
    words: frozenset[str]
    gist: frozenset[str]  # the words that any rewording has
    values: dict[str, frozenset[str]]  # by attribute
    measured: frozenset[str]  # what an amount, a dose or a day is given for
    amount: frozenset[str]
    ends: frozenset[str]  # what it says is over
    changed: bool
    added: bool  # "also", "a second"
    negated: bool
    passing: bool  # tells of one occasion, which stays true


class Statement(msgspec.Struct, frozen=True, array_like=True, gc=False):
    id: str
    text: str
    sources: tuple[int, ...]
    said_at: int
    true_at: int  # earlier than `said_at` when it dates a change in the past
    bank: str
    durable: bool
    tags: tuple[str, ...]
    meaning: Meaning
    # Set through the API. An edited statement is never distilled again.
    written: bool = False
    pinned: bool = False
    withdrawn_at: int | None = None  # when it was deleted or corrected
    corrected: bool = False
    # Set by consolidation: the key of the statements that this one rewords.
    rewords: str = ""
    relabelled: bool = False  # its bank, tags or durability were set through the API

    @property
    def edited(self) -> bool:
        return self.written or self.pinned or self.relabelled or self.withdrawn_at is not None

    @property
    def key(self) -> str:
        return self.rewords or self.meaning.key

    def within(self, numbers: tuple[int, ...]) -> "Statement | None":
        """Itself, if an episode of these turns may hold it: it must go when any of its sources does."""
        sources = tuple(number for number in self.sources if number in numbers)
        if sources == self.sources:
            return self
        # An edit must not be lost to a new boundary.
        return (
            msgspec.structs.replace(self, sources=sources)
            if self.edited and self.sources[0] in numbers
            else None
        )
