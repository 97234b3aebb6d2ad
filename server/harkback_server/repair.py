"""Compares the projections with the journal, and builds afresh those that differ."""

from collections.abc import Callable
from dataclasses import dataclass

from harkback_server.indexing.stage import Stage
from harkback_server.journal.users import latest_changes, user_by_key
from harkback_server.service import Service


@dataclass(frozen=True, slots=True)
class Finding:
    store: str
    user_count: int  # for whom it differed from the journal


def check(service: Service, repair: bool, wanted: Callable[[], bool]) -> tuple[int, list[Finding]]:
    """Returns how many users were compared, and what differed."""
    latest = _flush_everyone(service, wanted)
    findings = []
    for stage in service.indexer.stages:
        differing = sum(_differs(service, stage, key, seq) for key, seq in latest.items() if wanted())
        if differing:
            findings.append(Finding(stage.kind, differing))
            if repair:
                stage.rebuild()
    if findings and repair:
        service.working_sets.clear()
        _flush_everyone(service, wanted)
    return len(latest), findings


def reindex(service: Service, afresh: bool, wanted: Callable[[], bool]) -> None:
    for stage in service.indexer.stages if afresh else ():
        stage.rebuild()
    _flush_everyone(service, wanted)
    service.housekeeping.remove_old_models()


def _flush_everyone(service: Service, wanted: Callable[[], bool]) -> dict[int, int]:
    with service.journal.read() as connection:
        latest = latest_changes(connection)
    service.housekeeping.flush(latest, wanted)
    return latest


def _differs(service: Service, stage: Stage, user_key: int, seq: int) -> bool:
    """A user who was written to meanwhile cannot be compared."""
    if not stage.disagrees(user_key, seq):
        return False
    with service.journal.read() as connection:
        user = user_by_key(connection, user_key)
    return user is not None and user.seq == seq
