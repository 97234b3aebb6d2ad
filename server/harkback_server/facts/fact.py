"""Facts as callers of the service see them."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Fact:
    """One thing that is or was true, however many times it was said."""

    id: str
    text: str
    bank: str
    tags: tuple[str, ...]
    durable: bool
    pinned: bool
    written: bool  # added or corrected through the API, not distilled
    sources: tuple[int, ...]  # turn numbers, those of `text` first
    since: int  # when it was first said
    last_said_at: int
    until: int | None  # when something newer replaced it; None while it holds
    replaced_by: str  # the id of the statement that did
