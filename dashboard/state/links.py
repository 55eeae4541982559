"""Links that keep a page's state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import reverse

from dashboard.state.presets import INSTALLED_KEY
from dashboard.state.query import Params
from summarizer.deployment.query import is_scenario_param, scenario_params
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.sources import INSTALLATION

Change = str | int | Sequence[str] | None  # None drops the name


def encoded(params: Mapping[str, Change]) -> str:
    given = {name: value for name, value in params.items() if value is not None}
    return urlencode(given, doseq=True, safe="/,")


@dataclass(frozen=True)
class Links:
    flow_id: int
    params: Params

    def query(self, **changes: Change) -> str:
        return encoded({**self.params, **changes})

    def to(self, page: str = "workbench", **changes: Change) -> str:
        return f"{reverse(page, args=[self.flow_id])}?{self.query(**changes)}".rstrip("?")

    @property
    def elsewhere(self) -> str:
        """The query for trying the same on another flow."""
        return self.query(flow=None)

    def to_call(self, flow_id: int, chain_id: int | None, call: int | None = None) -> str:
        """In that flow's workbench. `call` counts from 0."""
        number = None if call is None or not chain_id else call + 1
        return Links(flow_id, self.params).to(chain=chain_id, call=number, role=None)

    def under(self, scenario: Scenario) -> "Links":
        """A run with a real model belongs to the settings that it ran with."""
        values = scenario_params(scenario)
        if scenario.origin.label == INSTALLATION:
            values["preset"] = INSTALLED_KEY
        return self.with_values(values)

    def with_values(self, values: Mapping[str, str]) -> "Links":
        kept = {
            name: value
            for name, value in self.params.items()
            if not is_scenario_param(name) and name not in ("run", "preset")
        }
        return Links(self.flow_id, {**values, **kept})

    def hidden_fields(self, *without: str) -> list[tuple[str, str]]:
        """For a form that edits part of the state and must keep the rest."""
        return [
            (name, each)
            for name, value in self.params.items()
            if name not in without
            for each in ([value] if isinstance(value, str) else value)
        ]
