"""Every setting. A flag wins over the environment, and the environment over the file."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from harkback.connection import DEFAULT_SERVER
from harkback_server.entities.settings import EntitySettings
from harkback_server.errors import SetupError
from harkback_server.facts.settings import FactSettings
from harkback_server.graph.settings import GraphSettings
from harkback_server.indexing.settings import IndexingSettings
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.limits import Limits
from harkback_server.recall.settings import RecallSettings
from harkback_server.records.settings import RecordSettings
from harkback_server.settings_group import SettingsGroup
from harkback_server.streaming.settings import StreamingSettings
from harkback_server.vectors.settings import VectorSettings


class TlsSettings(SettingsGroup):
    certificate: Path | None = None
    """A PEM certificate chain. With it, the service speaks only TLS."""
    key: Path | None = None
    """Its private key, in PEM."""


class ErasureSettings(SettingsGroup):
    within_minutes: float = Field(default=60, gt=0)
    """How soon deleted bytes leave the data folder. A purge starts after half of this time."""
    retention_days: float | None = Field(default=None, gt=0)
    """Turns and notes said longer ago than this are forgotten. By default all are kept."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HARKBACK_", env_nested_delimiter="__", frozen=True, use_attribute_docstrings=True
    )

    data: Path = Field(default_factory=lambda: user_data_path("harkback"))
    """The data folder. By default, `harkback` in the system's folder for a user's data."""
    journal_url: SecretStr = SecretStr("")
    """A PostgreSQL URL, for several nodes to share. If empty, the journal is SQLite, in the data folder."""
    listen: str = DEFAULT_SERVER
    """`host:port` for gRPC. Only loopback is allowed until an API key exists."""
    metrics_listen: str = ""
    """`host:port` for Prometheus metrics. If empty, they are not served."""
    log_level: str = Field(default="info", pattern="^(debug|info|warning|error)$")
    """`debug`, `info`, `warning` or `error`."""
    working_set_mib: int = Field(default=1536, ge=1)
    """Memory for active users' working sets, besides the largest one. The least recently used go first."""

    tls: TlsSettings = TlsSettings()
    limits: Limits = Limits()
    indexing: IndexingSettings = IndexingSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    vectors: VectorSettings = VectorSettings()
    entities: EntitySettings = EntitySettings()
    graph: GraphSettings = GraphSettings()
    facts: FactSettings = FactSettings()
    recall: RecallSettings = RecallSettings()
    records: RecordSettings = RecordSettings()
    streaming: StreamingSettings = StreamingSettings()
    erasure: ErasureSettings = ErasureSettings()

    @field_validator("data")
    @classmethod
    def _absolute(cls, data: Path) -> Path:
        return data.expanduser().absolute()


def load_settings(file: Path | None = None, flags: Mapping[str, object] | None = None) -> Settings:
    """`flags` is nested like the file."""
    try:
        from_file = tomllib.loads(file.read_text("utf-8-sig")) if file else {}
    except (OSError, ValueError) as error:
        raise SetupError(f"cannot read the settings file {file}: {error}") from None

    class WithFile(Settings):
        @classmethod
        def settings_customise_sources(  # type: ignore[override]
            cls, settings_cls: type[BaseSettings], **sources: PydanticBaseSettingsSource
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            return (
                sources["init_settings"],
                sources["env_settings"],
                InitSettingsSource(settings_cls, from_file),
            )

    try:
        return Settings.model_construct(**dict(WithFile(**(flags or {}))))  # type: ignore[arg-type]
    except ValidationError as error:
        faults = (
            f"`{'.'.join(map(str, fault['loc']))}`: "
            + ("there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        )
        raise SetupError("bad settings. " + "; ".join(faults)) from None
    except SettingsError as error:
        raise SetupError(f"bad settings in the environment: {error}") from None
