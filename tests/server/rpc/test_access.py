import subprocess
import time

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from grpc_status import rpc_status

from harkback import Client, HarkbackError, Turn
from harkback.v1 import admin_pb2, admin_pb2_grpc
from tests.servers import HARKBACK, Server

SECRET = "My accountant Wilhelmina keeps the ledger in Tralee."


def keys(server, *arguments):
    command = [*HARKBACK, "keys", *arguments, "--data", server.data]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A service with one user's secret, stored before any key existed."""
    with Server(tmp_path_factory.mktemp("access") / "data").start() as server:
        with server.client() as client:
            client.remember("ann", "c", Turn(SECRET, id="t"))
            client.put_records("ann", "ledger", [{"who": "Wilhelmina"}])
            client.flush()
        server.admin = keys(server, "create", "--scope", "admin")
        yield server


def every_method(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    pool = DescriptorPool(database)
    for name in database.get_services():
        if name.startswith("harkback."):
            yield from pool.FindServiceByName(name).methods


def about_ann(kind):
    """A request with every field filled that could point at Ann's data."""
    request = GetMessageClass(kind)()
    values = {"user_id": "ann", "call_id": "c", "turn_id": "t", "query": "Wilhelmina", "entity": "Wilhelmina"}
    values |= {"collection": "ledger", "sql": "select * from ledger", "cypher": "MATCH (e:Entity) RETURN e"}
    for field in kind.fields:
        if field.name in values and field.type == field.TYPE_STRING and not field.is_repeated:
            setattr(request, field.name, values[field.name])
        elif field.message_type and not field.is_repeated and "user_id" in field.message_type.fields_by_name:
            getattr(request, field.name).CopyFrom(about_ann(field.message_type))
    return request


def call(channel, method, key):
    """The status code, and all that came back."""
    sides = "_".join(
        "stream" if many else "unary" for many in (method.client_streaming, method.server_streaming)
    )
    path = f"/{method.containing_service.full_name}/{method.name}"
    send = getattr(channel, sides)(path, lambda request: request.SerializeToString())
    request = about_ann(method.input_type)
    headers = [("authorization", f"Bearer {key}")] if key else []
    try:
        answer = send(iter([request]) if method.client_streaming else request, metadata=headers, timeout=60)
        return grpc.StatusCode.OK, answer if isinstance(answer, bytes | Message) else b"".join(answer)
    except grpc.RpcError as error:
        return error.code(), error.details().encode()


def test_every_call_is_refused_without_a_live_key(guarded):
    revoked = keys(guarded, "create", "--scope", "admin")
    with guarded.client(key=revoked) as client:
        assert "Wilhelmina" in client.recall("ann", "accountant").context
        keys(guarded, "revoke", revoked.split("_")[1])
        methods = list(every_method(client.channel))
        assert len(methods) > 30
        for method in methods:
            for key in ("", "hb_made_up", revoked):
                assert call(client.channel, method, key)[0] is grpc.StatusCode.UNAUTHENTICATED, method.name


def test_another_tenants_key_can_neither_see_nor_change_the_same_user_id(guarded):
    stranger = keys(guarded, "create", "--scope", "admin", "--tenant", "other")
    with guarded.client(key=guarded.admin) as owner:
        for method in every_method(owner.channel):
            code, answer = call(owner.channel, method, stranger)
            assert code is not grpc.StatusCode.INTERNAL, method.name
            assert b"Tralee" not in answer, method.name
            assert code is not grpc.StatusCode.OK or b"Wilhelmina" not in answer, method.name
        assert [turn.text for turn in owner.list_turns("ann")] == [SECRET]
        assert [each.name for each in owner.list_collections("ann")] == ["ledger"]


def test_a_key_for_one_user_is_refused_for_every_other(guarded):
    bobs = keys(guarded, "create", "--scope", "admin", "--user", "bob")
    with guarded.client(key=bobs) as client:
        client.remember("bob", "c", "mine")
        for method in every_method(client.channel):
            code, answer = call(client.channel, method, bobs)
            assert b"Tralee" not in answer, method.name
            if "user_id" in method.input_type.fields_by_name:
                assert code is grpc.StatusCode.PERMISSION_DENIED, method.name
        with pytest.raises(HarkbackError, match="one user only"):
            list(client.list_users())


def test_each_scope_allows_only_its_own_and_those_below(guarded):
    with guarded.client(key=keys(guarded, "create", "--scope", "read")) as reader:
        assert reader.recall("ann", "accountant").memories
        with pytest.raises(HarkbackError, match="write scope"):
            reader.remember("ann", "c", "more")
    with guarded.client(key=keys(guarded, "create")) as writer:
        writer.remember("carl", "c", "hello")
        with pytest.raises(HarkbackError, match="admin scope"):
            writer.delete_user("carl")


def test_keys_are_not_stored_and_the_folder_is_private(guarded):
    assert guarded.admin.split("_", 2)[2] not in keys(guarded, "list")
    for path in (guarded.data, *guarded.data.rglob("*")):
        assert path.stat().st_mode & 0o077 == 0, path
        assert path.is_dir() or guarded.admin.encode() not in path.read_bytes()


def test_health_needs_no_key_and_the_log_has_no_words_of_a_users(guarded):
    with guarded.client() as client:
        answer = health_pb2_grpc.HealthStub(client.channel).Check(health_pb2.HealthCheckRequest())
    assert answer.status == answer.SERVING
    assert "Wilhelmina" not in guarded.log.read_text()


def test_beyond_loopback_needs_a_key(server):
    server.address = "0.0.0.0:0"
    with pytest.raises(RuntimeError, match="harkback keys create"):
        server.start()


def test_tls_and_the_rate_limit(server, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    server.start(f"tls.certificate={certificate}", f"tls.key={key}", "limits.requests_per_second=2")
    with Client(server.address) as plain, pytest.raises(HarkbackError, match="cannot reach"):
        plain.status()

    credentials = grpc.ssl_channel_credentials(certificate.read_bytes())
    with grpc.secure_channel(server.address, credentials) as channel:
        status = admin_pb2_grpc.AdminServiceStub(channel).GetStatus
        answers = [status.future(admin_pb2.GetStatusRequest()) for _ in range(30)]
        refusal = next(filter(None, (answer.exception() for answer in answers)))
        time.sleep(0.5)
    retry = error_details_pb2.RetryInfo()
    assert any(detail.Unpack(retry) for detail in rpc_status.from_call(refusal).details)
    assert (refusal.code(), retry.retry_delay.ToMilliseconds() > 0) == (
        grpc.StatusCode.RESOURCE_EXHAUSTED,
        True,
    )

    with Client(server.address, tls=certificate) as client:  # it waits as long as it is told to
        assert all(client.status().version for _ in range(4))
