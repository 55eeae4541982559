"""Links that keep a page's state."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import reverse

from dashboard.state.query import Params
from summarizer.deployment import changes
from summarizer.deployment.query import is_scenario_param

Value = str | int | Sequence[str] | None  # None drops the name


def encoded(params: Mapping[str, Value]) -> str:
    given = {name: value for name, value in params.items() if value is not None}
    return urlencode(given, doseq=True, safe="/,")


@dataclass(frozen=True)
class Links:
    flow_id: int
    params: Params

    def query(self, **others: Value) -> str:
        return encoded({**self.params, **others})

    def to(self, page: str = "workbench", **others: Value) -> str:
        return f"{reverse(page, args=[self.flow_id])}?{self.query(**others)}".rstrip("?")

    @property
    def elsewhere(self) -> str:
        """The query for trying the same on another flow."""
        return self.query(flow=None)

    def to_call(self, flow_id: int, chain_id: int | None, call: int | None = None) -> str:
        """Link to a call in a flow's workbench. `call` counts from 0."""
        number = None if call is None or not chain_id else call + 1
        return Links(flow_id, self.params).to(chain=chain_id, call=number, exchange=None)

    def with_changes(self, more: Iterable[changes.Change]) -> "Links":
        """Add changes to those that the page has. A run with a real model does not carry over."""
        values = changes.as_values(more)
        typed = {name: str(value) for name, value in self.params.items() if is_scenario_param(name)}
        preset = {"preset": str(self.params["preset"])} if "preset" in self.params else {}
        return self.with_values(changes.without_superseded(typed, values) | values | preset)

    def on_base(self, base: str) -> "Links":
        return Links(self.flow_id, {**self.params, "base": base})

    def with_values(self, values: Mapping[str, str]) -> "Links":
        """Put these values in place of the page's preset, changes and assumptions."""
        kept = {
            name: value
            for name, value in self.params.items()
            if not is_scenario_param(name) and name not in ("run", "preset")
        }
        return Links(self.flow_id, {**values, **kept, **values})

    def hidden_fields(self, *without: str) -> list[tuple[str, str]]:
        """List the state as hidden fields, for a form that edits a part and must keep the rest."""
        return [
            (name, item)
            for name, value in self.params.items()
            if name not in without
            for item in ([value] if isinstance(value, str) else value)
        ]
