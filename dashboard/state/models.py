"""The models of a page: those to pick from, those in use, and those to set beside them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from dashboard.state.query import PageQuery
from summarizer import units
from summarizer.analysis.analysis import Analysis, model_label
from summarizer.analysis.totals import Totals
from summarizer.chains.run_log import ModelName
from summarizer.deployment.files import is_hosted, overruled
from summarizer.deployment.lineup import ALL, CUSTOM, OWN, window_label
from summarizer.deployment.query import label_of, models_params
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.servers import SERVERS
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import SLOTS, Model
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.releases import RELEASES

_STANDARD = [(16384, False), (32768, False), (32768, True), (65536, False), (131072, False)]


class ModelOption(NamedTuple):
    key: str
    description: str
    has_window: bool
    replaces: str = "server reasoning prefix"  # the fields that picking it empties


class Entry(NamedTuple):
    """A text field."""

    name: str
    label: str
    value: str
    placeholder: str = ""


class ModelPicker:
    servers = SERVERS
    releases = RELEASES

    def __init__(self, query: PageQuery, analysis: Analysis | None = None) -> None:
        self.query, self.analysis, self.lineup = query, analysis, query.scenario.lineup

    @property
    def options(self) -> Iterator[ModelOption]:
        for name, model in self.query.shelf.own.items():
            yield _option(OWN + name, model)._replace(replaces="server" if model.server else "")
        for provider in catalogue.PROVIDERS:
            yield ModelOption(provider, "each agent's default model", True)
        yield from (_option(key, model) for key, model in catalogue.MODELS.items())

    @property
    def model_note(self) -> str:
        has_slot_models = any(slot.model for slot in self.lineup.slots.values())
        if self.lineup.choice in catalogue.PROVIDERS and not has_slot_models:
            return "Each agent, and the summarizer, gets this provider's default model."
        models = self.analysis.models if self.analysis else []
        if self.lineup.choice and len(models) == 1:
            return units.sentence(_served(models[0]))
        labels = [*filter(None, dict.fromkeys(map(model_label, models)))]
        is_set = self.lineup.choice or has_slot_models
        if labels and (is_set or not self.lineup.window):
            return f"{'In use' if is_set else 'As the flow ran'}: {units.listed(labels)}."
        return ""

    @property
    def window_note(self) -> str:
        models = self.analysis.models if self.analysis else []
        if self.lineup.window and models and all(m.window != self.lineup.window for m in models):
            return "Not used: the model has a window of its own."
        given = self.query.given
        named = [given.get(f"model.{slot}", "").strip() for slot in (ALL, *SLOTS)]
        if unused := overruled(self.lineup, named):
            return f"Not used beside the chosen model: {units.one_line(units.listed(unused))}."
        if self.lineup.server and is_hosted(self.lineup):
            return "The kind of server is not used: the model is its provider's."
        server = SERVERS.get(self.lineup.server or "")
        if self.lineup.guard and server and not server.states_window:
            return f"{server.label} does not tell PentAGI its window, so there is no guard."
        if self.lineup.guard and not self.query.scenario.release.has_guard:
            return "That release of PentAGI has no guard."
        return ""

    @cached_property
    def _params(self) -> dict[str, str]:
        """As the server read them, but a bad value as it was typed."""
        typed = {name: self.query.given.get(name, "") for name in self.query.errors if "." in name}
        return models_params(self.query.scenario) | typed

    def _entry(self, name: str, label: str, placeholder: str = "") -> Entry:
        return Entry(name, label, self._params.get(name, ""), placeholder)

    @property
    def max_tokens(self) -> Entry:
        return self._entry("max_tokens.all", "max_tokens")

    @property
    def own_max_tokens(self) -> list[str]:
        """The slots that the field for all does not reach."""
        others = [slot for slot in SLOTS if f"max_tokens.{slot}" in self._params]
        return others if self.max_tokens.value else []

    @property
    def slots(self) -> list[tuple[Entry, Entry]]:
        return [
            (self._entry(f"model.{slot}", slot), self._entry(f"max_tokens.{slot}", slot))
            for slot in SLOTS
        ]

    @property
    def default_model(self) -> Entry:
        return self._entry("model.all", "all others")

    @property
    def windows(self) -> list[Entry]:
        """Of each model, where there are several or the query names one."""
        models = {name_of(m): m.window for m in (self.analysis.models if self.analysis else [])}
        named = [
            name.removeprefix("window.") for name in self._params if name.startswith("window.")
        ]
        return [
            self._entry(f"window.{name}", name, str(models.get(name) or "unknown"))
            for name in dict.fromkeys([*named, *(models if len(models) > 1 else [])])
            if name
        ]

    @property
    def prices(self) -> list[tuple[str, str]]:
        """They come from the YAML alone."""
        return [
            (k, v) for k, v in models_params(self.query.scenario).items() if k.startswith("price.")
        ]

    @property
    def slot_errors(self) -> dict[str, str]:
        errors = self.query.errors
        return {name: f"{label_of(name)}: {errors[name]}" for name in errors if "." in name}

    @property
    def serving(self) -> list[str]:
        """What is set among the fields that are folded away."""
        scenario, max_tokens = self.query.scenario, self.max_tokens.value
        choices = [
            SERVERS[self.lineup.server].label if self.lineup.server else "",
            scenario.release.label if scenario.pentagi else "",
            "reasoning sent back" if self.lineup.reasoning else "",
            self.lineup.prefix and f"prefix {self.lineup.prefix}",
            "with guard" if "guard" in self._params else "",
            "agent by agent" if self.has_slots else max_tokens and f"max_tokens {max_tokens}",
        ]
        return [*filter(None, choices)]

    @property
    def has_slots(self) -> bool:
        return any("." in name and name != "max_tokens.all" for name in self._params)

    @property
    def field_names(self) -> list[str]:
        """All that the picker's own fields send."""
        return [
            "model",
            "window",
            "guard",
            "server",
            "reasoning",
            "prefix",
            "pentagi",
            *self._params,
        ]


def _option(key: str, model: Model) -> ModelOption:
    window = f"{units.window(model.window)} window" if model.window else "window unknown"
    return ModelOption(key, window, bool(model.window))


def _served(model: Model) -> str:
    if not model.window:
        return "the catalogue has no window for it, so type one"
    limit = f", of which a prompt may take {model.input_limit:,}" if model.input_limit else ""
    return f"{model.window:,} tokens{limit}, {'with' if model.guard_window else 'no'} guard"


def models_to_ask_for(analysis: Analysis) -> list[ModelName]:
    """Those with no window, under the names that a window is remembered by."""
    ran_on = [each.model for flow in analysis.flows for each in flow.log.exchanges]
    ran_on += [chain.log.model for flow in analysis.flows for chain in flow.chains]
    providers = {each.name: each.provider for each in ran_on}
    models = dict.fromkeys(each.requests.serving.model for each in analysis.unjudged)
    return [
        ModelName(providers.get(name, CUSTOM) if model.provider == CUSTOM else model.provider, name)
        for model in models
        if (name := name_of(model)) and not analysis.scenario.lineup.choice
    ]


def beside(query: PageQuery, scenario: Scenario) -> dict[str, Scenario]:
    """The scenario on other models and windows, by their names."""
    lineups = {key: scenario.lineup.on_model(key) for key in query.also}
    has_guard = (
        scenario.release.has_guard and SERVERS[scenario.lineup.server or "vllm"].states_window
    )
    for window, guard in _STANDARD if query.standard else ():
        if has_guard or not guard:
            lineups[window_label(window, guard)] = scenario.lineup.on_window(window, guard)
    return {name: replace(scenario, lineup=lineup) for name, lineup in lineups.items()}


def headroom_rows(analysis: Analysis, others: Mapping[str, Scenario]) -> dict[str, Totals]:
    """The deployment's models with a window, and then the others that differ from them."""
    rows: dict[str, Totals] = dict(analysis.by_model)
    served = {(model.window, model.guard_window) for model in analysis.models}
    for name, scenario in others.items():
        window, guard = scenario.lineup.window, scenario.lineup.guard
        is_repeat = scenario.lineup.overrules and served == {(window, window if guard else None)}
        if name not in rows and not is_repeat:
            rows[name] = analysis.under(scenario)
    return {name: its for name, its in rows.items() if its.least_headroom is not None}
