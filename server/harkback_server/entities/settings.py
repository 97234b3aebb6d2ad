"""Settings of mention finding and linking."""

from pydantic import Field

from harkback_server.options import SettingsGroup


class EntitySettings(SettingsGroup):
    model: str = "en_core_web_sm"
    """The spaCy pipeline: an installed package or a folder. Without it, rules alone find mentions."""

    vocabulary: dict[str, list[str]] = Field(default_factory=dict)
    """Your own entity types, each with its terms, such as `plan = ["Gold Saver", "Flexi 20"]`."""
