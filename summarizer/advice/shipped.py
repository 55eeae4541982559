"""The presets that come with Chaintune. `python -m summarizer.advice.shipped` remakes them."""

from functools import cache
from pathlib import Path

import msgspec

from summarizer import units
from summarizer.advice.recommend import recommend
from summarizer.analysis.longer_run import parsed_builtin_flows
from summarizer.deployment.lineup import Lineup
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi.settings import Preset

WINDOWS = (32768, 65536, 128000, 200000)
_FILE = Path(__file__).with_suffix(".json")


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
    return msgspec.json.decode(_FILE.read_bytes(), type=list[ShippedPreset])


def make_preset(window: int) -> ShippedPreset:
    """The recommender's pick for the built-in flows, with no guard."""
    pick = recommend(
        parsed_builtin_flows(), Scenario(lineup=Lineup(window=window)), alone=True
    ).picks[0]
    return ShippedPreset(window, pick.values, pick.max_tokens)


if __name__ == "__main__":
    made = msgspec.json.encode([*map(make_preset, WINDOWS)])
    _FILE.write_bytes(msgspec.json.format(made) + b"\n")
