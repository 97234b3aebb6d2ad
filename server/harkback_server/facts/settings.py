"""Settings for episodes, distillation and banks."""

import re
from collections.abc import Collection, Mapping
from datetime import time

from pydantic import Field, SecretStr, field_validator, model_validator

from harkback_server.errors import InvalidInputError
from harkback_server.settings_group import SettingsGroup


class Bank(SettingsGroup):
    description: str
    """What belongs in it. An LLM distiller sorts by this."""
    half_life_days: float = Field(gt=0, le=1e6)
    """The age at which a fact has lost half of the weight that it can lose."""
    floor: float = Field(ge=0, le=1)
    """The share of its weight that a fact never loses."""
    keywords: tuple[str, ...] = ()
    """The local distiller puts a fact here if it has one of these words."""


DEFAULT_BANKS = {
    "identity": Bank(
        description="Who they are: health, relationships, home, work and business",
        half_life_days=730,
        floor=0.85,
    ),
    "events": Bank(description="What happened to them", half_life_days=60, floor=0.75),
    "preferences": Bank(description="What they like, dislike and usually do", half_life_days=365, floor=0.8),
    "current": Bank(description="Plans, promises and what is going on", half_life_days=14, floor=0.65),
}


def check_banks(names: Collection[str], banks: Mapping[str, Bank], field: str) -> frozenset[str]:
    if not banks.keys() >= set(names):
        raise InvalidInputError(f"names a bank that does not exist; the banks are {', '.join(banks)}", field)
    return frozenset(names)


class DistillerSettings(SettingsGroup):
    url: str = ""
    """The base URL of an OpenAI-compatible endpoint. If empty, the local distiller runs."""
    model: str = ""
    """The model to ask the endpoint for."""
    api_key: SecretStr = SecretStr("")
    """The endpoint's key."""
    concurrency: int = Field(4, ge=1, le=256)
    """The most requests in flight."""
    timeout: float = Field(60, gt=0)
    """Seconds to wait for one reply."""
    retries: int = Field(2, ge=0)
    """How often a failed request is sent again at once. After that the episode waits, and is tried later."""

    @model_validator(mode="after")
    def _needs_a_model(self) -> "DistillerSettings":
        if self.url and not self.model:
            raise ValueError("`model` is required with `url`")
        return self


class FactSettings(SettingsGroup):
    pause_seconds: float = Field(300, gt=0)
    """A silence this long between two turns always starts a new episode."""
    quiet_seconds: float = Field(900, gt=0)
    """A call that gets no turn for this long is ended and distilled."""
    nightly_at: time | None = time(3)
    """When, in UTC, the daily pass catches up and consolidates. Empty turns it off."""
    banks: dict[str, Bank] = DEFAULT_BANKS
    """Banks by name. They add to the four defaults, or replace those of the same name."""
    distiller: DistillerSettings = DistillerSettings()

    @field_validator("nightly_at", mode="before")
    @classmethod
    def _off_if_empty(cls, time: object) -> object:
        return None if time == "" else time  # TOML has no null

    @field_validator("banks")
    @classmethod
    def _with_the_defaults(cls, banks: dict[str, Bank]) -> dict[str, Bank]:
        for name in banks:
            if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
                raise ValueError(f"{name!r} is no bank name: use up to 40 lower-case letters, digits, _ or -")
        return DEFAULT_BANKS | banks
