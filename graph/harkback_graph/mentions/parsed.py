"""The kept output of parsing a turn, which linking reads.

A span counts in the words of `split_words`. Others refer to it by its `stop`, which no two spans share.
"""

import msgspec

from harkback_graph.entities import THING, Form, Gender

# In place of a span's stop.
NOBODY = 0
ME = -1
YOU = -2


class Span(msgspec.Struct, array_like=True, gc=False):
    first: int
    stop: int
    form: Form
    key: str
    type: str = THING
    confidence: float = 0.9
    gender: Gender = Gender.UNKNOWN
    title: str = ""
    owner: int = NOBODY  # whose "sister"
    same: int = NOBODY  # an earlier span that the turn says is the same entity
    guess: str = ""  # a likely type, where none is known
    other: bool = False  # "the other Sam"
    whence: str = ""  # the "work" of "Sam from work"


class ParsedTurn(msgspec.Struct, frozen=True, array_like=True):
    spans: tuple[Span, ...] = ()  # by stop
    relations: tuple[tuple[int, str, int], ...] = ()


pack_parse = msgspec.msgpack.Encoder().encode
unpack_parse = msgspec.msgpack.Decoder(ParsedTurn).decode
