"""What the list of flows is asked: under which deployment, which flows, and in what order."""

from dataclasses import replace

from django.http import HttpRequest
from django.urls import reverse

from dashboard.pages.home.deployment_form import read_deployment, typed_values
from dashboard.state import presets
from dashboard.state.links import encoded
from dashboard.state.query import load_shelf
from dashboard.web.fields import whole_number
from summarizer import units
from summarizer.deployment.query import label_of, scenario_params

# The worst first.
VERDICTS = {
    "bad": "Does not fit",
    "unsure": "Too close to tell",
    "unknown": "Unknown",
    "good": "Fits",
}
SORTS = ("name", "ran", "model", "turns", "verdict", "peak", "cost")
_NEWEST_FIRST = "-ran"


class ListQuery:
    def __init__(self, request: HttpRequest, values: dict[str, str] | None = None) -> None:
        """With no `values`, they are the URL's."""
        given = values or {name: str(request.GET[name]) for name in request.GET}
        self.shelf = load_shelf()
        self.typed = typed_values(request, given)
        self.scenario, errors = read_deployment(self.typed, self.shelf)
        self.errors = [f"{label_of(name)}: {error}" for name, error in errors.items()]
        self.presets = presets.offered([])
        self.preset = self._chosen_preset(given.get("preset", ""))
        self.text = units.one_line(given.get("q", ""))
        self.verdict = verdict if (verdict := given.get("verdict", "")) in VERDICTS else ""
        sort = given.get("sort", "")
        self.sort = sort if sort.removeprefix("-") in SORTS else _NEWEST_FIRST
        self.page = whole_number(given.get("page")) or 1

    def _chosen_preset(self, key: str) -> presets.NamedPreset:
        default = self.presets[0]
        chosen = next((each for each in self.presets if each.key == key), default)
        if key and chosen.key != key:
            self.errors.append("That preset has been deleted. Choose another.")
        elif problem := chosen.problem(self.scenario):
            self.errors.append(f"“{chosen.name}” cannot be used. {problem}")
        applied = chosen.applied_to(self.scenario)
        self.scenario = replace(applied, pentagi=applied.pentagi or self.scenario.pentagi)
        return chosen

    @property
    def sorted_by(self) -> str:
        return self.sort.removeprefix("-")

    @property
    def is_descending(self) -> bool:
        return self.sort.startswith("-")

    @property
    def state(self) -> str:
        """The deployment, as the pages of a flow take it."""
        return "" if self.errors else encoded(scenario_params(self.scenario))

    def link(self, **changes: str | int) -> str:
        params: dict[str, str | int] = {
            **self.typed,
            "preset": "" if self.preset is self.presets[0] else self.preset.key,
            "q": self.text,
            "verdict": self.verdict,
            "sort": self.sort,
            **changes,
        }
        usual = (("sort", _NEWEST_FIRST), ("page", 1))
        given = {k: v for k, v in params.items() if v and (k, v) not in usual}
        return f"{reverse('home')}?{encoded(given)}".rstrip("?")
