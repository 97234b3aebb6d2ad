"""Time as people say it, read on the user's own calendar."""

from harkback_server.dates.almanac import Anchor
from harkback_server.dates.events import event_spans, event_times, with_dates
from harkback_server.dates.phrases import TimePhrase, find_times
from harkback_server.dates.spans import Grain, Span, closeness, describe, local_time

__all__ = [
    "Anchor",
    "Grain",
    "Span",
    "TimePhrase",
    "closeness",
    "describe",
    "event_spans",
    "event_times",
    "find_times",
    "local_time",
    "with_dates",
]
