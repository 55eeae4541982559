"""The deployment that the operator runs now, as far as it is known."""

from dataclasses import dataclass, field

from summarizer.deployment.lineup import OWN, Lineup
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import Model
from summarizer.pentagi.settings import NO_PRESET, Preset


@dataclass(frozen=True)
class Installation:
    preset: Preset = NO_PRESET
    lineup: Lineup = field(default_factory=Lineup)
    pentagi: str | None = None
    models: dict[str, Model] = field(default_factory=dict)  # those it serves, by name
    config: bytes | None = None  # the provider's YAML, with no key
    config_path: str = ""  # of that file, as the .env has it

    @property
    def choices(self) -> list[str]:
        return [*(OWN + name for name in self.models), *catalogue.PROVIDERS, *catalogue.MODELS]
