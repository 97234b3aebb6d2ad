from pydantic import Field, SecretStr

from harkback_server.settings_group import SettingsGroup


class VectorSettings(SettingsGroup):
    url: str = ""
    """A Qdrant server or cluster. If empty, Qdrant runs embedded, in the data folder."""
    api_key: SecretStr = SecretStr("")
    """The key for `url`."""
    shards: int = Field(default=1, ge=1)
    """Shards of a new collection at `url`. Qdrant advises at least two for each of its nodes."""
    replicas: int = Field(default=1, ge=1)
    """Copies of each shard at `url`. Qdrant advises at least two in production."""
