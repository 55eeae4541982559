"""Replays a list of flows under one scenario. Every page and command starts from the result."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import TypeVar

from propcache.api import cached_property

from summarizer import units
from summarizer.analysis.chain_result import ChainResult, cached_replay
from summarizer.analysis.exchanges import exchange_series
from summarizer.analysis.totals import Series, Totals, gravity, series_of
from summarizer.deployment.changes import as_values
from summarizer.deployment.models import is_hosted, window_label
from summarizer.deployment.refusals import RefusedRequest
from summarizer.deployment.scenario import Scenario
from summarizer.engine.replay import Plan, Replay
from summarizer.flows.capped import with_results_capped
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import Model

K = TypeVar("K", bound=Hashable)
Runner = Callable[[ParsedChain, Plan], Replay]


@dataclass(frozen=True, eq=False)
class Analysis(Totals):
    """The replays of some flows under one scenario, with their totals."""

    flows: Sequence[ParsedFlow] = ()
    scenario: Scenario = field(default_factory=Scenario)

    def under(self, scenario: Scenario) -> "Analysis":
        """Replay the same flows under another scenario."""
        return analyse(self.flows, scenario)

    @cached_property
    def unguarded(self) -> "Analysis":
        return self.under(replace(self.scenario, unguarded=True))

    @cached_property
    def as_it_ran(self) -> "Analysis":
        scenario = self.scenario.as_it_ran
        return self if scenario == self.scenario else self.under(scenario)

    @cached_property
    def unchanged(self) -> "Analysis":
        """The same flows on the base alone."""
        return self.under(self.scenario.unchanged) if self.scenario.changes else self

    @cached_property
    def worst_first(self) -> list[ChainResult]:
        return sorted(self.chains, key=lambda result: (not result.crashes, gravity(result.calls)))

    @cached_property
    def by_flow(self) -> dict[ParsedFlow, Totals]:
        groups = self._grouped(lambda series: series.flow)
        return {flow: groups.get(flow) or Totals([], []) for flow in self.flows}

    @cached_property
    def by_sender(self) -> dict[str, Totals]:
        """The totals of each agent and each kind of single exchange, the tightest first.

        An agent's cost includes that of its summaries.
        """
        groups = self._grouped(lambda series: series.sender)
        return dict(sorted(groups.items(), key=lambda group: gravity(group[1].worst.requests)))

    @cached_property
    def by_slot(self) -> dict[str, Totals]:
        return self._grouped(lambda series: series.requests.serving.slot)

    @cached_property
    def by_model(self) -> dict[str, Totals]:
        return self._grouped(lambda series: model_label(series.requests.serving.model))

    def _grouped(self, key: Callable[[Series], K]) -> dict[K, Totals]:
        groups: dict[K, Totals] = defaultdict(lambda: Totals([], []))
        for series in self.series:
            group = groups[key(series)]
            group.series.append(series)
            if series.chain and not series.is_exchange:
                group.chains.append(series.chain)
        return dict(groups)

    @cached_property
    def models(self) -> list[Model]:
        return list(dict.fromkeys(series.requests.serving.model for series in self.series))

    @property
    def missing_windows(self) -> list[str]:
        """The models whose window has to be asked for."""
        labels = (series.requests.serving.model.label for series in self.unjudged)
        return [label for label in dict.fromkeys(labels) if label]

    @property
    def target(self) -> str:
        """What the flows are held against, for use in a sentence."""
        changes = as_values(self.scenario.changes)
        choice = changes.get("model", "")
        labels = [*dict.fromkeys(model.label for model in self.models)]
        served = {(model.window, model.guard_window) for model in self.models}
        if choice in catalogue.PROVIDERS:
            return f"the default models of {choice}"
        if len(labels) == 1 and (is_hosted(self.models[0]) or (choice and "window" not in changes)):
            return labels[0]
        if len(served) > 1:
            return units.listed([*filter(None, labels)]) or "their windows"
        window, guard = served.pop() if served else (None, None)
        if window is None:
            return units.listed([*filter(None, labels)]) or "no window"
        return f"a window of {units.window(window)}{' with the guard' if guard else ''}"

    def name_of(self, result: ChainResult) -> str:
        """Name a chain. With several flows, the name also says whose it is."""
        whose = f" ({self.flow_names[result.flow]})" if len(self.flows) > 1 else ""
        return result.chain.label + whose

    @cached_property
    def flow_names(self) -> dict[ParsedFlow, str]:
        """Each flow's name, with its number where two share one: every PentAGI has a flow 1."""
        counts = Counter(flow.name for flow in self.flows)
        return {
            flow: f"{flow.name} #{flow.id or place}" if counts[flow.name] > 1 else flow.name
            for place, flow in enumerate(self.flows, 1)
        }


def model_label(model: Model) -> str:
    if not model.window or model.is_listed:
        return model.label
    served = window_label(model.window, bool(model.guard_window))
    return f"{model.label} at {served}" if model.label else served


def _cached(chain: ParsedChain, plan: Plan) -> Replay:
    return cached_replay(chain.history, plan)


def analyse_chain(
    flow: ParsedFlow, chain: ParsedChain, scenario: Scenario, run: Runner = _cached
) -> ChainResult:
    chain = with_results_capped(chain, scenario.typed.max_result_bytes)
    setup = scenario.setup(flow, chain)
    release = scenario.deployment_of(flow).release
    return ChainResult(flow, chain, setup, release, run(chain, setup.plan))


def analyse(flows: Sequence[ParsedFlow], scenario: Scenario, run: Runner = _cached) -> Analysis:
    scenario = scenario.opened(flows)
    if refused := {flow: its for flow in flows if (its := _refused_requests(flow, scenario))}:
        scenario = replace(scenario, refused=refused)
    chains = [analyse_chain(flow, chain, scenario, run) for flow in flows for chain in flow.chains]
    exchanges = [series for flow in flows for series in exchange_series(flow, scenario)]
    return Analysis(series_of(chains) + exchanges, chains, flows, scenario)


def _refused_requests(flow: ParsedFlow, scenario: Scenario) -> list[RefusedRequest]:
    """Measure the requests that ended a chain with no limit stated, as they were sent.

    They are counted as the judged requests are, so that the estimate's error cancels out.
    """
    deaths = {
        chain: failure
        for chain in flow.chains
        if (failure := chain.log.failure) and chain.history.has_next_call
        if (failure.is_overflow or failure.is_unread) and not failure.states_a_limit
    }
    if not deaths:
        return []
    ran = replace(scenario.as_it_ran, typed=replace(scenario.typed, max_result_bytes=None))
    results = {chain: analyse_chain(flow, chain, ran) for chain in flow.chains}
    found = []
    for chain, failure in deaths.items():
        calls, model = results[chain].calls, chain.log.model.name
        tokens = calls.tokens[-1]
        on_model = (result for result in results.values() if result.chain.log.model.name == model)
        answered = (
            count for result in on_model for count in result.calls.tokens[: result.answered]
        )
        largest = max((count for count in answered if count < tokens), default=0)
        asked = scenario.record_of(flow).max_tokens(calls.serving.slot, model) or 0
        highest = ceil(tokens * (1 + calls.error))
        found.append(RefusedRequest(failure, model, tokens, highest, asked, largest))
    return found
