"""The kept output of parsing a turn, which linking reads."""

import msgspec

from harkback_graph.entities import Form


class Span(msgspec.Struct, array_like=True, gc=False):
    start: int
    end: int
    form: Form


class ParsedTurn(msgspec.Struct, frozen=True, array_like=True):
    spans: tuple[Span, ...] = ()


pack_parse = msgspec.msgpack.Encoder().encode
unpack_parse = msgspec.msgpack.Decoder(ParsedTurn).decode
