"""The gRPC server: our services, health and reflection."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import grpc
from google.protobuf.descriptor import FileDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from harkback.v1 import admin_pb2, call_pb2, fact_pb2, graph_pb2, linking_pb2, memory_pb2, record_pb2
from harkback_server.access.rate import RateLimit
from harkback_server.rpc.admin import AdminServicer
from harkback_server.rpc.call import CallServicer
from harkback_server.rpc.caller import Gate
from harkback_server.rpc.fact import FactServicer
from harkback_server.rpc.graph import GraphServicer
from harkback_server.rpc.handlers import service_handler
from harkback_server.rpc.lanes import Lanes
from harkback_server.rpc.linking import LinkingServicer
from harkback_server.rpc.listening import add_port
from harkback_server.rpc.memory import MemoryServicer
from harkback_server.rpc.record import RecordServicer
from harkback_server.service import Service
from harkback_server.settings import TlsSettings

DRAIN_SECONDS = 8.0  # under the 10 s that Docker waits before it kills

_Health = health_pb2.HealthCheckResponse


def _servicers(service: Service) -> dict[FileDescriptor, object]:
    return {
        memory_pb2.DESCRIPTOR: MemoryServicer(service),
        admin_pb2.DESCRIPTOR: AdminServicer(service),
        fact_pb2.DESCRIPTOR: FactServicer(service),
        graph_pb2.DESCRIPTOR: GraphServicer(service),
        linking_pb2.DESCRIPTOR: LinkingServicer(service),
        record_pb2.DESCRIPTOR: RecordServicer(service),
    }


@asynccontextmanager
async def serving(service: Service, address: str, is_owner: bool = False) -> AsyncIterator[str]:
    """Yields the address that it listens on. On the way out, requests under way get time to finish."""
    limits = service.limits
    server = grpc.aio.server(
        options=[
            ("grpc.so_reuseport", 0),  # or a second server would silently share the port
            ("grpc.max_receive_message_length", limits.request_mib << 20),
            ("grpc.http.tarpit", 0),  # or a larger request would wait up to a second for its refusal
            ("grpc.keepalive_time_ms", 30_000),  # finds the streams of clients that have vanished
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
        ]
    )
    lanes = Lanes(limits.waiting_requests)
    gate = Gate(service.keyring, limits, RateLimit(limits.requests_per_second), lanes, is_owner)
    names = []
    calls = CallServicer(service)
    for file, servicer in (_servicers(service) | {call_pb2.DESCRIPTOR: calls}).items():
        for descriptor in file.services_by_name.values():
            server.add_generic_rpc_handlers([service_handler(descriptor, servicer, gate)])
            names.append(descriptor.full_name)
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)

    async def report_health() -> None:
        while True:
            for name in ("", *names):
                await checks.set(name, _Health.SERVING if service.can_store() else _Health.NOT_SERVING)
            await asyncio.sleep(0.5)

    address = add_port(server, address, TlsSettings() if is_owner else service.settings.tls)
    reporting = asyncio.create_task(report_health())
    await server.start()
    try:
        yield address
    finally:
        reporting.cancel()
        await checks.enter_graceful_shutdown()
        calls.send_calls_away()
        await server.stop(DRAIN_SECONDS)
        service.stop_background()  # which a request may be waiting for
        lanes.close()
