"""Keeps the advice from crashing PentAGI v2.0, unless the release is known to be a later one.

That release crashes when a chain passes MAX_QA_BYTES while it has fewer sections than
KEEP_QA_SECTIONS. Keeping one section avoids that, but costs most of what an assistant remembers.
So the advice raises MAX_QA_BYTES instead, until such a short chain cannot reach it: either its
sections' limits stop it first, or it would no longer fit the window in any case.
"""

from dataclasses import replace
from math import inf
from typing import NamedTuple

from summarizer.deployment.scenario import Scenario
from summarizer.limits import KB
from summarizer.pentagi.catalogue import SLOTS
from summarizer.pentagi.settings import Preset, Settings, effective

_LARGEST_USUAL_RESULT = 80 * KB  # a section keeps its newest turn, whatever its limit
_MOST_BYTES_PER_TOKEN = 4
_MERGE_LIMITS = [size * KB for size in (64, 96, 128, 160, 192, 256, 320, 384, 512)]


class CrashRisk(NamedTuple):
    exists: bool  # the release may be v2.0
    window_bytes: float  # the largest chain that any of the models takes

    @classmethod
    def of(cls, scenario: Scenario) -> "CrashRisk":
        deployment = scenario.deployment
        release = deployment.release
        window = max(deployment.model_of(slot).window or inf for slot in SLOTS)
        return cls(
            not release.is_stated or release.crashes_underfilled, window * _MOST_BYTES_PER_TOKEN
        )

    def avoided_by(self, settings: Settings, *, may_loosen: bool = True) -> Settings:
        """Return the settings with the least change that keeps a short chain from a merge."""
        used = effective(settings)
        if not (self.exists and used.use_qa):
            return settings
        allowed = [used.max_qa_bytes, *(_MERGE_LIMITS if may_loosen else ())]
        for keep in range(min(used.keep_qa_sections, 20), 1, -1):
            needed = min(self.window_bytes, self._longest_short_chain(used, keep))
            if limit := next((limit for limit in allowed if limit >= needed), None):
                is_as_it_was = (keep, limit) == (used.keep_qa_sections, used.max_qa_bytes)
                safe = replace(settings, keep_qa_sections=keep, max_qa_bytes=limit)
                return settings if is_as_it_was else safe
        return replace(settings, keep_qa_sections=1) if used.keep_qa_sections > 1 else settings

    @staticmethod
    def _longest_short_chain(settings: Settings, keep: int) -> float:
        if not settings.preserve_last:
            return inf
        return (keep - 1) * settings.last_sec_bytes + _LARGEST_USUAL_RESULT


def crash_proof(scenario: Scenario, *, may_loosen: bool = True) -> Preset:
    risk, preset = CrashRisk.of(scenario), scenario.preset
    roles = (preset.agent, preset.assistant)
    return Preset(*(risk.avoided_by(settings, may_loosen=may_loosen) for settings in roles))
