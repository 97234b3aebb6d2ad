"""A user's corrections to linking. They point at places in turns, so they outlast any relinking."""

import msgspec


class Anchor(msgspec.Struct, frozen=True, array_like=True):
    number: int  # of the turn
    start: int
    end: int


class Merge(msgspec.Struct, frozen=True, tag="merge"):
    """Each entity is given by some of its mentions. The first keeps its id."""

    entities: tuple[tuple[Anchor, ...], ...]


class Split(msgspec.Struct, frozen=True, tag="split"):
    mentions: tuple[Anchor, ...]  # these become a new entity


class Naming(msgspec.Struct, frozen=True, tag="naming"):
    entity: tuple[Anchor, ...]
    text: str
    is_name: bool  # else an alias


class Relink(msgspec.Struct, frozen=True, tag="relink"):
    """Link the whole history again."""


Correction = Merge | Split | Naming | Relink
