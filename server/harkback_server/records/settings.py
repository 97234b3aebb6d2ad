"""Settings for records."""

from pydantic import PositiveFloat, PositiveInt

from harkback_server.settings_group import SettingsGroup


class RecordSettings(SettingsGroup):
    query_seconds: PositiveFloat = 2.0
    """How long one SQL query may run."""

    query_memory_mib: PositiveInt = 512
    """How much memory one SQL query may take."""

    query_rows: PositiveInt = 1000
    """The most rows that a query returns. The reply says when there were more."""

    query_processes: PositiveInt = 4
    """How many SQL queries may run at once."""

    nesting: PositiveInt = 64
    """How many levels of arrays and objects a record may have."""

    request_records: PositiveInt = 250_000
    """The most records in one request, or in one batch of a stream."""

    collections: PositiveInt = 200
    """How many collections one user may have."""

    load_memory_mib: PositiveInt = 4096
    """How much memory a process may take to load and index records."""

    idle_seconds: PositiveFloat = 3600
    """How long the queryable copy of a user's records stays on disk unused."""
