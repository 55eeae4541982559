"""The presets that a page offers. A preset is a list of changes, under a name."""

from collections.abc import Mapping
from typing import NamedTuple

from django.http import QueryDict

from dashboard.models import SavedPreset
from dashboard.web.fields import whole_number
from summarizer.advice.shipped import shipped_presets
from summarizer.deployment.changes import as_values, of_max_tokens, of_settings, without_superseded
from summarizer.pentagi.settings import DEFAULT_PRESET

DEFAULTS = "PentAGI's defaults"
CURRENT = "The workbench's values"
NO_SUMMARIZING = "No summarizing"
# The two bases, by their keys in a query. Compare offers them beside the presets.
RAN, INSTALLED = "ran", "installation"
BASES = {RAN: "As it ran", INSTALLED: "Your installation"}


class NamedPreset(NamedTuple):
    key: str
    name: str
    values: dict[str, str]  # named as in a query string

    def over(self, typed: Mapping[str, str]) -> dict[str, str]:
        """Return the query that tries this preset, and keeps what is typed of other things."""
        return without_superseded(typed, self.values) | {"preset": self.key}


def of_saved(saved: SavedPreset) -> NamedPreset:
    models = {name: str(value) for name, value in QueryDict(saved.models_query).items()}
    return NamedPreset(str(saved.pk), saved.name, as_values(of_settings(saved.preset)) | models)


def offered() -> list[NamedPreset]:
    return [*map(of_saved, SavedPreset.objects.all()), *_built_in()]


def named(key: str) -> NamedPreset | None:
    if saved := whole_number(key) and SavedPreset.objects.filter(pk=key).first():
        return of_saved(saved)
    return next((preset for preset in _built_in() if preset.key == key), None)


def is_reserved(name: str) -> bool:
    built_in = (preset.name for preset in _built_in())
    return name in (CURRENT, NO_SUMMARIZING, *BASES.values(), *built_in)


def _built_in() -> list[NamedPreset]:
    presets = [NamedPreset("default", DEFAULTS, as_values(of_settings(DEFAULT_PRESET)))]
    for shipped in shipped_presets():
        values = as_values([*of_settings(shipped.preset), *of_max_tokens(shipped.max_tokens)])
        values["window"] = str(shipped.window)
        presets.append(NamedPreset(f"w{shipped.window}", shipped.name, values))
    return presets
