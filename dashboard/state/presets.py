"""The presets that a page offers: values to try, under a name."""

from collections.abc import Sequence
from typing import NamedTuple

from django.http import QueryDict

from dashboard.models import SavedPreset
from dashboard.web.fields import whole_number
from summarizer.advice.shipped import shipped_presets
from summarizer.chains.assumptions import Assumptions
from summarizer.deployment import sources
from summarizer.deployment.installation import Installation
from summarizer.deployment.query import is_scenario_param, preset_params, scenario_params
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedFlow
from summarizer.flows.settings_used.recorded_summaries import has_record
from summarizer.pentagi.settings import BY_NAME, DEFAULT_PRESET

DEFAULTS = "PentAGI's defaults"
CURRENT = "The workbench's values"
AS_IT_RAN = "As it ran"
NONE = "No preset"
INSTALLED = "Your installation"
NO_SUMMARIZING = "No summarizing"
RAN_KEY, INSTALLED_KEY = "ran", "installation"


class NamedPreset(NamedTuple):
    key: str
    name: str
    values: dict[str, str]  # named as in a query string

    @property
    def source(self) -> str:
        return sources.INSTALLATION if self.key == INSTALLED_KEY else self.name

    def in_place_of(self, values: dict[str, str]) -> dict[str, str]:
        """The query that tries it. One with only settings leaves the models as they are."""
        has_models = self.values.keys() - BY_NAME.keys() or self.key == INSTALLED_KEY
        models = scenario_names(values) if has_models else BY_NAME
        return {k: v for k, v in values.items() if k not in models} | {"preset": self.key}


def scenario_names(values: dict[str, str]) -> list[str]:
    """All but the assumptions, which no preset holds."""
    return [k for k in values if is_scenario_param(k) and k not in Assumptions.__dataclass_fields__]


def of_saved(saved: SavedPreset) -> NamedPreset:
    models = {name: str(value) for name, value in QueryDict(saved.models_query).items()}
    return NamedPreset(str(saved.pk), saved.name, preset_params(saved.preset) | models)


def offered(installation: Installation, flows: Sequence[ParsedFlow]) -> list[NamedPreset]:
    """The first has no values of its own."""
    ran, installed, *shipped = _built_in(installation)
    ran = ran if any(map(has_record, flows)) else ran._replace(name=NONE)
    is_known = installed.values or installation.models
    saved = map(of_saved, SavedPreset.objects.all())
    return [ran, *([installed] if is_known else []), *saved, *shipped]


def named(key: str, installation: Installation) -> NamedPreset | None:
    if saved := whole_number(key) and SavedPreset.objects.filter(pk=key).first():
        return of_saved(saved)
    return next((each for each in _built_in(installation) if each.key == key), None)


def is_reserved(name: str) -> bool:
    return name in (
        CURRENT,
        NONE,
        NO_SUMMARIZING,
        *(each.name for each in _built_in(Installation())),
    )


def _built_in(installation: Installation) -> list[NamedPreset]:
    installed = scenario_params(Scenario(installation=installation).as_installed)
    return [
        NamedPreset(RAN_KEY, AS_IT_RAN, {}),
        NamedPreset(INSTALLED_KEY, INSTALLED, installed),
        NamedPreset("default", DEFAULTS, preset_params(DEFAULT_PRESET)),
        *(NamedPreset(f"w{s.window}", s.name, preset_params(s.preset)) for s in shipped_presets()),
    ]
