"""The presets that come with Chaintune. `make presets` remakes them."""

from functools import cache
from pathlib import Path

import msgspec

from summarizer import units
from summarizer.pentagi.settings import Preset

FILE = Path(__file__).with_suffix(".json")


class ShippedPreset(msgspec.Struct, frozen=True):
    window: int
    values: dict[str, bool | int]
    max_tokens: dict[str, int]

    @property
    def name(self) -> str:
        return f"For a window of {units.window(self.window)}"

    @property
    def preset(self) -> Preset:
        return Preset.from_values(self.values)


@cache
def shipped_presets() -> list[ShippedPreset]:
    return msgspec.json.decode(FILE.read_bytes(), type=list[ShippedPreset])
