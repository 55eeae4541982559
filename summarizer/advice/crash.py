"""Keeps the advice from crashing PentAGI v2.0, on any run, unless the release is a later one."""

from summarizer.deployment.scenario import Scenario
from summarizer.engine.passes import never_underfilled
from summarizer.pentagi.settings import Preset


def may_crash(scenario: Scenario) -> bool:
    return not scenario.release.is_stated or scenario.release.crashes_underfilled


def crash_proof(scenario: Scenario) -> Preset:
    """Its settings, with the least change that this takes."""
    preset = scenario.preset
    if not may_crash(scenario):
        return preset
    return Preset(never_underfilled(preset.agent), never_underfilled(preset.assistant))
