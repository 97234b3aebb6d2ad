import gc

import grpc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harkback import HarkbackError
from harkback.v1 import memory_pb2 as pb
from harkback_server.errors import InvalidInputError
from harkback_server.limits import Limits
from harkback_server.rpc.decoding import SMALL_REQUEST, decode

LARGE = pb.RememberRequest(user_id="u", turns=[{"text": "x" * SMALL_REQUEST, "tags": ["a"], "salience": 2}])
TURNS = st.fixed_dictionaries(
    {
        "text": st.text().map(lambda text: text * 200),
        "tags": st.lists(st.text(), max_size=3),
        "metadata": st.dictionaries(st.text(), st.text(), max_size=3),
        "said_at": st.fixed_dictionaries({"seconds": st.integers(-(2**40), 2**40)}),
        "salience": st.floats(0, 10),
    }
)


def read(data, **limits):
    return decode(data, pb.RememberRequest.DESCRIPTOR, Limits(**limits))


@given(st.lists(TURNS, max_size=5))
def test_a_large_request_within_the_limits_reads_as_it_was_written(turns):
    request = pb.RememberRequest(turns=turns)
    request.MergeFrom(LARGE)
    assert read(request.SerializeToString()) == request


@given(st.binary(min_size=1, max_size=40))
def test_bytes_that_are_no_message_are_refused_as_protobuf_would(tail):
    data = LARGE.SerializeToString() + tail
    try:
        assert read(data) == pb.RememberRequest.FromString(data)
    except InvalidInputError as error:
        assert "not a valid RememberRequest" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("turns", "field"),
    [([{}] * 50_000, "turns"), ([{}, {"tags": [""] * 50_000}], "turns[1].tags")],
    ids=["turns", "tags"],
)
def test_a_list_of_countless_empty_items_is_refused_by_name(turns, field):
    with pytest.raises(InvalidInputError, match="10,000") as caught:
        read(pb.RememberRequest(turns=turns).SerializeToString())
    assert caught.value.field == field


def test_lists_that_are_each_within_the_limit_cannot_add_up_without_end():
    request = pb.RememberRequest(turns=[{"tags": [""] * 1_000}] * 100)
    with pytest.raises(InvalidInputError, match="50,000 fields"):
        read(request.SerializeToString(), request_turns=1_000)


def test_a_request_that_is_no_message_is_the_callers_fault(client):
    with pytest.raises(grpc.RpcError) as caught:
        client.channel.unary_unary("/harkback.v1.MemoryService/Recall")(b"\xff\xff")
    assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT


def test_a_refused_request_is_freed_without_the_collector(client, user):
    def held():
        found = (each for holder in gc.get_objects() for each in gc.get_referents(holder))
        return [each for each in found if isinstance(each, pb.RecallRequest) and each.user_id == user]

    request = pb.RecallRequest(user_id=user, query="q" * 9_000).SerializeToString()
    gc.disable()
    try:
        with pytest.raises(grpc.RpcError):
            client.channel.unary_unary("/harkback.v1.MemoryService/Recall")(request)
        with pytest.raises(HarkbackError):
            client.recall("", "the next request, which the same thread serves")
        assert held() == []
    finally:
        gc.enable()
