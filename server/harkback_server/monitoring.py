"""Serves the metrics, reading the gauges when they are asked for."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.registry import Collector

from harkback_server import metrics
from harkback_server.data_folder import storage_bytes
from harkback_server.errors import SetupError
from harkback_server.rpc.listening import split_address
from harkback_server.service import Service


class _Current(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        service = self._service
        for stage in service.indexer.stages:
            metrics.INDEXING_LAG.labels(stage.kind).set(service.indexer.backlog(stage))
        for part, size in storage_bytes(service.settings.data).items():
            metrics.STORAGE_BYTES.labels(part).set(size)
        metrics.WORKING_SET_BYTES.set(service.working_sets.nbytes)
        metrics.PROBLEMS.set(len(service.problems()))
        yield from metrics.REGISTRY.collect()


@contextmanager
def serving_metrics(service: Service) -> Iterator[None]:
    address = service.settings.metrics_listen
    if not address:
        yield
        return
    registry = CollectorRegistry()
    registry.register(_Current(service))
    host, port = split_address(address)
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise SetupError(f"cannot serve metrics on {address}: {error.strerror}") from None
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
