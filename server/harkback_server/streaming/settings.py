"""Settings of the streams of calls in progress."""

from pydantic import Field

from harkback_server.settings_group import SettingsGroup


class StreamingSettings(SettingsGroup):
    open_calls: int = Field(default=2_000, ge=1)
    """Streams that one tenant may have open on each node. More are told when to retry."""
    idle_seconds: float = Field(default=600, gt=0)
    """A stream that has sent nothing for this long is closed. A client that is still there opens another."""
    early_recalls: int = Field(default=1, ge=1)
    """Recalls for interim transcripts that may run at once, over all calls. Final ones never wait."""
