"""A request's bytes to its message. Lists are counted first: an empty item takes 50 times its size."""

from collections import Counter
from collections.abc import Iterator

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from harkback_server.concurrency.right_of_way import give_way
from harkback_server.errors import InvalidInputError
from harkback_server.limits import Limits

SMALL_REQUEST = 1 << 16  # bytes; it can do no harm, whatever it holds

_SMALL_PART = 1 << 10
_FIELDS_A_TURN = 50  # on average, in the parts that are not small
_LONGEST_NUMBER = 10  # bytes
_DEEPEST = 100  # as protobuf has it
_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def decode(data: bytes, kind: Descriptor, limits: Limits) -> Message:
    try:
        if len(data) > SMALL_REQUEST:
            most = _FIELDS_A_TURN * limits.request_turns
            for count, _ in enumerate(_fields(memoryview(data), kind, limits.request_turns, ""), 1):
                if count > most:
                    limit = f"{most:,} fields ({_FIELDS_A_TURN} times limits.request_turns)"
                    raise InvalidInputError(f"the request is over the limit of {limit}; split it")
                if not count % 1024:
                    give_way()
        message: Message = GetMessageClass(kind).FromString(data)
    except (DecodeError, IndexError, KeyError):
        raise InvalidInputError(f"the request is not a valid {kind.name}") from None
    return message


def _fields(data: memoryview, kind: Descriptor, most: int, path: str) -> Iterator[None]:
    """Yields for each field, and refuses a list of more than `most` items."""
    if path.count(".") > _DEEPEST:
        raise DecodeError
    items: Counter[int] = Counter()
    known, place = kind.fields_by_number, 0
    while place < len(data):
        tag, place = _varint(data, place)
        field, size = known.get(tag >> 3), 0
        if tag & 7 == _VARINT:
            _, place = _varint(data, place)
        elif tag & 7 == _SIZED:
            size, place = _varint(data, place)
        else:
            size = _FIXED_SIZES[tag & 7]
        if field and field.is_repeated:
            items[tag >> 3] += max(size // _LONGEST_NUMBER, 1) if field.is_packed else 1
            if items[tag >> 3] > most:
                message = f"has more items than the limit of {most:,} (limits.request_turns)"
                raise InvalidInputError(message, path + field.name)
        if field and field.message_type and size > _SMALL_PART:
            nth = f"[{items[tag >> 3] - 1}]" if field.is_repeated else ""
            yield from _fields(
                data[place : place + size], field.message_type, most, f"{path}{field.name}{nth}."
            )
        place += size
        yield


def _varint(data: memoryview, place: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 7 * _LONGEST_NUMBER, 7):
        byte, place = data[place], place + 1
        value |= (byte & 127) << shift
        if byte < 128:
            return value, place
    raise DecodeError
