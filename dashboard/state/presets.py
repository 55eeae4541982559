"""The presets and deployments that a page offers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from django.http import QueryDict

from dashboard.models import SavedPreset
from summarizer.advice.shipped import shipped_presets
from summarizer.deployment.query import models_params, parse_scenario
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi.settings import DEFAULT_PRESET, Preset

DEFAULTS = "PentAGI's defaults"
CURRENT = "Current settings"
AS_IT_RAN = "As it ran"
NO_SUMMARIZING = "No summarizing"


class NamedPreset(NamedTuple):
    key: str
    name: str
    preset: Preset
    models_query: str = ""  # set for a whole deployment

    def applied_to(self, scenario: Scenario) -> Scenario:
        if not self.models_query:
            return replace(scenario, preset=self.preset)
        its, _ = parse_scenario(QueryDict(self.models_query).dict(), scenario.lineup.shelf)
        return replace(scenario, preset=self.preset, lineup=its.lineup, pentagi=its.pentagi)

    def problem(self, scenario: Scenario) -> str:
        """Why the deployment cannot be used as it was saved, such as a model that is gone."""
        _, errors = parse_scenario(QueryDict(self.models_query).dict(), scenario.lineup.shelf)
        return next(iter(errors.values()), "")

    def is_in(self, scenario: Scenario) -> bool:
        if self.preset != scenario.preset:
            return False
        return not self.models_query or QueryDict(self.models_query).dict() == models_params(
            scenario
        )


def built_in() -> list[NamedPreset]:
    shipped = (NamedPreset(f"w{each.window}", each.name, each.preset) for each in shipped_presets())
    return [NamedPreset("default", DEFAULTS, DEFAULT_PRESET), *shipped]


def saved() -> list[NamedPreset]:
    return [
        NamedPreset(str(s.pk), s.name, s.preset, s.models_query) for s in SavedPreset.objects.all()
    ]


def as_it_ran(flows: Sequence[ParsedFlow]) -> list[NamedPreset]:
    """One, if the flows that tell their settings agree on them."""
    told = (flow.calibration.as_it_ran for flow in flows)
    presets = {Preset.from_values(values) for values in told if values is not None}
    return [NamedPreset("ran", AS_IT_RAN, presets.pop())] if len(presets) == 1 else []


def offered(flows: Sequence[ParsedFlow]) -> list[NamedPreset]:
    default, *shipped = built_in()
    return [default, *as_it_ran(flows), *saved(), *shipped]


def in_use(presets: Sequence[NamedPreset], scenario: Scenario, key: str = "") -> NamedPreset | None:
    """Of several with these values, the one that was picked; else a whole deployment."""
    matching = [each for each in presets if each.is_in(scenario)]
    return min(matching, key=lambda each: (each.key != key, not each.models_query), default=None)


def is_reserved(name: str) -> bool:
    return name in (CURRENT, AS_IT_RAN, NO_SUMMARIZING, *(each.name for each in built_in()))
