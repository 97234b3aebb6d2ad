"""Settings of the graph store and of graph queries."""

from pydantic import Field, PositiveFloat, PositiveInt

from harkback_server.settings_group import SettingsGroup


class GraphSettings(SettingsGroup):
    buffer_mib: int = Field(default=512, ge=128)
    """The most memory that Kuzu's cache takes."""
    write_seconds: PositiveFloat = 5.0
    """How often Kuzu takes in what is new. Reads do not wait for it: they take the rest from the journal."""
    checkpoint_kib: PositiveInt = 16_384
    """How long Kuzu's write-ahead log grows before it is moved into the database."""
    query_seconds: PositiveFloat = 2.0
    """The longest that a Cypher query may run."""
    query_mib: int = Field(default=512, ge=256)
    """The most memory that a Cypher query may take, with its copy of the user's graph."""
    query_rows: PositiveInt = 1000
    """The most rows that a Cypher query returns."""
    whole_graph_mentions: PositiveInt = 500_000
    """The most mentions in a graph that is copied whole, for Cypher or for an export without a limit."""
