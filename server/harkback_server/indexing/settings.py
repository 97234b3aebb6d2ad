import os

from pydantic import Field

from harkback_server.settings_group import SettingsGroup


class IndexingSettings(SettingsGroup):
    workers: int = Field(default=0, ge=0)
    """Processes that run the models, about 400 MB each. 0 means one for each core, up to 8."""

    niceness: int = Field(default=10, ge=0, le=19)
    """How far the workers stand back when a live request needs the processor."""

    @property
    def worker_count(self) -> int:
        return self.workers or min(os.cpu_count() or 1, 8)
