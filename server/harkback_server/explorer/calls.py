"""The calls that the page may make, as JSON."""

from google.protobuf import json_format
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from harkback import Client
from harkback.exchange import Exchange
from harkback.v1 import admin_pb2, fact_pb2, graph_pb2, linking_pb2, memory_pb2

_OFFERED = {
    admin_pb2: ("ListUsers",),
    memory_pb2: ("Recall", "ReadAround"),
    fact_pb2: ("ListBanks", "ListFacts", "AddFact", "CorrectFact", "PinFact", "DeleteFact"),
    linking_pb2: ("MergeEntities", "SplitEntity", "RenameEntity"),
    graph_pb2: (
        "ListMentions",
        "FindEntities",
        "GetEntity",
        "GetTimeline",
        "GetNeighbours",
        "FindPaths",
        "GetGraph",
        "ListCommunities",
    ),
}
CALLS: dict[str, MethodDescriptor] = {
    method.name: method
    for module, names in _OFFERED.items()
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
    if method.name in names
}


class RefusedError(Exception):
    """The page's request was not passed on."""


def pass_on(client: Client, method: MethodDescriptor, body: bytes, only_user: str) -> bytes:
    try:
        request = json_format.Parse(body, GetMessageClass(method.input_type)())
    except (json_format.ParseError, UnicodeDecodeError) as error:
        raise RefusedError(str(error)) from None
    if only_user and method.name != "ListBanks" and getattr(request, "user_id", "") != only_user:
        raise RefusedError("this explorer was started for another user")
    response = client._single(Exchange(request, GetMessageClass(method.output_type)))
    return json_format.MessageToJson(
        response, always_print_fields_with_no_presence=True, indent=None
    ).encode()
