"""Settings of mention finding and linking."""

from pydantic import Field

from harkback_server.settings_group import SettingsGroup


class EntitySettings(SettingsGroup):
    model: str = "en_core_web_sm"
    """The spaCy pipeline: an installed package or a folder. Without it, rules alone find mentions."""

    vocabulary: dict[str, list[str]] = Field(default_factory=dict)
    """Your own entity types, each with its terms, such as `plan = ["Gold Saver", "Flexi 20"]`."""

    parsed_words: int = Field(default=1000, ge=0)
    """The model reads this many words of a caller's turn or a note. The rules read every word."""

    parsed_agent_words: int = Field(default=80, ge=0)
    """A longer turn of the agent is read by the rules alone, at a twentieth of the cost."""

    cached_entities: int = Field(default=200_000, ge=0)
    """Linkers stay in memory up to this many entities in all (about 1 kB each), and are else restored."""

    catalogue_names: int = Field(default=1_000_000, ge=0)
    """The most names and aliases in the catalogue of one `LinkEntities` stream."""
