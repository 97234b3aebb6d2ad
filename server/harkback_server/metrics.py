"""Prometheus metrics. No label holds a user's id or words."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

# Our own, so that an application that embeds the service keeps its registry to itself.
REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

_SECONDS = (0.0002, 0.0005, 0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 5, 30)


def _histogram(name: str, description: str, label: str) -> Histogram:
    return Histogram(name, description, [label], "harkback", buckets=_SECONDS, registry=REGISTRY)


def _counter(name: str, description: str, *labels: str) -> Counter:
    return Counter(name, description, labels, "harkback", registry=REGISTRY)


def _gauge(name: str, description: str, *labels: str) -> Gauge:
    return Gauge(name, description, labels, "harkback", registry=REGISTRY)


REQUEST_SECONDS = _histogram("request_seconds", "Time to answer a request.", "method")
REQUEST_ERRORS = _counter("request_errors", "Requests that failed.", "method", "code")
RECALL_STAGE_SECONDS = _histogram("recall_stage_seconds", "Time in each stage of Recall.", "stage")
RECALLS = _counter("recalls", "Recalls, by whether they found anything.", "result")
INDEXING_SECONDS = _histogram("indexing_seconds", "Time for one batch in each stage of indexing.", "stage")
INDEXING_LAG = _gauge("indexing_lag", "Changes that each stage of indexing has yet to see.", "stage")
WORKING_SET_LOOKUPS = _counter("working_set_lookups", "Uses of a user's working set.", "result")
WORKING_SET_BYTES = _gauge("working_set_bytes", "Memory held by working sets.")
GRAPH_CHECKPOINTS = _counter("graph_checkpoints", "Checkpoints of Kuzu. It is reopened after each hundred.")
STORAGE_BYTES = _gauge("storage_bytes", "Disk used by each part of the data folder.", "part")
PROBLEMS = _gauge("problems", "How many problems the status lists.")
