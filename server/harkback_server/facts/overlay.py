"""What facts and episodes change in the way that a recalled turn is shown."""

from dataclasses import dataclass
from enum import IntEnum


class Shape(IntEnum):
    """The numbers are those of the protocol."""

    TURN = 1
    EPISODE = 2
    FACT = 3


@dataclass(frozen=True, slots=True)
class Overlay:
    shape: Shape = Shape.TURN
    text: str = ""  # a fact, shown in place of the turn; or an episode's title, shown above its turns
    sources: tuple[int, ...] = ()  # rows of the history, best first; empty means the turn alone
    until: int | None = None  # when what it says stopped being true
    fact_id: str = ""
    bank: str = ""
    standing: bool = False  # included because it bears on the question, which does not name it
