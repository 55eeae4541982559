"""Remakes the presets that ship."""

import msgspec

from summarizer.advice.recommend import recommend
from summarizer.advice.shipped import FILE, ShippedPreset
from summarizer.analysis.longer_run import parsed_builtin_flows
from summarizer.deployment.scenario import Scenario

WINDOWS = (32768, 65536, 128000, 200000)


def make_preset(window: int) -> ShippedPreset:
    """The recommender's pick for the built-in flows, with no guard."""
    pick = recommend(parsed_builtin_flows(), Scenario().on_window(window), alone=True).picks[0]
    return ShippedPreset(window, pick.values, pick.max_tokens)


if __name__ == "__main__":
    made = msgspec.json.encode([*map(make_preset, WINDOWS)])
    FILE.write_bytes(msgspec.json.format(made) + b"\n")
