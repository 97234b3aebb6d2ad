"""Bad requests, as a client generated from the protocol sends them."""

import grpc
import pytest
from google.rpc import error_details_pb2
from grpc_status import rpc_status

from harkback.v1 import memory_pb2 as pb
from harkback.v1 import memory_pb2_grpc

GOOD = {"id": "good", "text": "fine"}
REFUSED = [
    ("Remember", {"user_id": "", "call_id": "c", "turns": [GOOD]}, "user_id", "required"),
    ("Remember", {"user_id": "u" * 257, "call_id": "c", "turns": [GOOD]}, "user_id", "256"),
    ("Remember", {"turns": [GOOD]}, "call_id", "required"),
    ("Remember", {"call_id": "c"}, "turns", "required"),
    ("Remember", {"call_id": "c", "turns": [GOOD] * 10_001}, "turns", "10,000"),
    ("Remember", {"call_id": "c", "turns": [GOOD, {"text": ""}]}, "turns[1].text", "required"),
    ("Remember", {"call_id": "c", "turns": [GOOD, {"text": "x" * 200_001}]}, "turns[1].text", "200,000"),
    ("Remember", {"call_id": "c", "turns": [GOOD | {"id": "i" * 257}]}, "turns[0].id", "256"),
    ("Remember", {"call_id": "c", "turns": [GOOD | {"role": 17}]}, "turns[0].role", "not a role"),
    ("Remember", {"call_id": "c", "turns": [GOOD | {"role": "ROLE_NOTE"}]}, "turns[0].role", "AddNote"),
    ("Remember", {"call_id": "c", "turns": [GOOD | {"salience": -1}]}, "turns[0].salience", "positive"),
    (
        "Remember",
        {"call_id": "c", "turns": [GOOD | {"salience": float("nan")}]},
        "turns[0].salience",
        "positive",
    ),
    (
        "Remember",
        {"call_id": "c", "turns": [GOOD | {"said_at": {"seconds": 17 * 10**11}}]},
        "turns[0].said_at",
        "2199",
    ),
    (
        "Remember",
        {"call_id": "c", "turns": [GOOD | {"metadata": {"k": "v" * 200_001}}]},
        "turns[0].metadata",
        "200,000",
    ),
    ("Remember", {"call_id": "c", "turns": [GOOD], "time_zone": "../../etc/passwd"}, "time_zone", "IANA"),
    ("AddNote", {}, "text", "required"),
    ("EndCall", {}, "call_id", "required"),
    ("Recall", {"query": " "}, "query", "required"),
    ("Recall", {"query": "q" * 8001}, "query", "8,000"),
    ("Recall", {"query": "q", "hops": 7}, "hops", "6"),
    ("Recall", {"query": "q", "hops": -1}, "hops", "negative"),
    ("Recall", {"query": "q", "limit": 1001}, "limit", "1,000"),
    ("Recall", {"query": "q", "token_budget": -5}, "token_budget", "negative"),
    ("Recall", {"query": "q", "min_confidence": float("nan")}, "min_confidence", "0 to 1"),
    ("Recall", {"query": "q", "decay": {"half_life_days": 0}}, "decay.half_life_days", "from"),
    ("ListTurns", {"page_token": "nonsense"}, "page_token", "previous page"),
    ("ListTurns", {"page_token": "é"}, "page_token", "previous page"),
    ("ListCalls", {"page_size": -1}, "page_size", "negative"),
    ("Forget", {"call_id": "c"}, "turn_ids", "whole_call"),
    ("Forget", {"call_id": "c", "turn_ids": ["t"], "whole_call": True}, "turn_ids", "not both"),
    ("Forget", {"whole_call": True}, "call_id", "required"),
    ("Forget", {}, "", "exactly one target"),
    ("Forget", {"call_id": "c", "whole_call": True, "until": {"seconds": 5}}, "", "exactly one target"),
]


@pytest.mark.parametrize(
    ("method", "fields", "field", "cause"), REFUSED, ids=[f"{m}-{f}-{c}" for m, _, f, c in REFUSED]
)
def test_a_bad_request_is_refused_whole_and_names_its_fault(client, user, method, fields, field, cause):
    request = getattr(pb, f"{method}Request")(**{"user_id": user} | fields)
    with pytest.raises(grpc.RpcError) as caught:
        getattr(memory_pb2_grpc.MemoryServiceStub(client.channel), method)(request)
    assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert caught.value.details().startswith(field)
    assert cause in caught.value.details()
    info, bad = error_details_pb2.ErrorInfo(), error_details_pb2.BadRequest()
    for detail in rpc_status.from_call(caught.value).details:
        assert detail.Unpack(info) or detail.Unpack(bad)
    assert info.reason == "ERROR_REASON_INVALID_INPUT"
    assert [violation.field for violation in bad.field_violations] == ([field] if field else [])
    assert list(client.list_turns(user)) == []


def test_a_request_over_its_size_is_refused_with_the_limit(client, user):
    request = pb.RememberRequest(user_id=user, call_id="c", turns=[{"text": "x" * 200_000}] * 170)
    with pytest.raises(grpc.RpcError) as caught:
        memory_pb2_grpc.MemoryServiceStub(client.channel).Remember(request)
    assert caught.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    assert str(32 << 20) in caught.value.details()
