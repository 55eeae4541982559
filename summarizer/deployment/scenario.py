"""The question that a replay answers: one base, a list of changes, and some assumptions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from propcache.api import cached_property

from summarizer.chains import assumptions
from summarizer.chains.assumptions import Assumptions
from summarizer.chains.memo import remembered
from summarizer.deployment.applying import apply
from summarizer.deployment.as_it_ran import as_it_ran, with_slot_as_it_ran
from summarizer.deployment.changes import BY_MODEL, Change, in_order, of_max_tokens, of_settings
from summarizer.deployment.deployment import BLANK, Deployment
from summarizer.deployment.record import Record
from summarizer.deployment.refusals import Refusals, RefusedRequest, refusals_of
from summarizer.deployment.serving import Serving, bytes_per_token_of, cache_hits_of, serving_of
from summarizer.deployment.sources import INSTALLATION
from summarizer.engine.guard import Guard
from summarizer.engine.replay import Plan, replay
from summarizer.flows.parsed import ParsedChain, ParsedFlow, newest
from summarizer.pentagi import catalogue, releases
from summarizer.pentagi.catalogue import AGENTS
from summarizer.pentagi.releases import Release
from summarizer.pentagi.settings import Preset, Role, Settings, effective
from summarizer.record.run_log import ModelName

T = TypeVar("T")


class Setup(NamedTuple):
    """A scenario as it applies to one chain."""

    plan: Plan
    serving: Serving
    summarizer: Serving


class _AsItRan(NamedTuple):
    record: Record
    deployment: Deployment


@dataclass(frozen=True)
class Scenario:
    base: Deployment | None = None  # the installation. With None, each flow's base is as it ran.
    changes: tuple[Change, ...] = ()
    typed: Assumptions = field(default_factory=Assumptions)
    stated: Deployment = BLANK  # what the operator has said, which fills the gaps of a record
    summarizing: bool = True
    unguarded: bool = False  # a release that nothing states is taken as one with no guard
    on_new_server: bool = False  # so that what the flows' own servers refused does not count
    # Measuring these takes a replay, so `analyse` fills them in.
    refused: Mapping[ParsedFlow, Sequence[RefusedRequest]] = field(
        default_factory=dict, compare=False
    )
    lead: ParsedFlow | None = field(default=None, compare=False)  # it stands for all the flows
    # Copies share it, since a search makes many and they all have the same records.
    _runs: dict[ParsedFlow, _AsItRan] = field(default_factory=dict, compare=False, repr=False)

    def opened(self, flows: Sequence[ParsedFlow]) -> "Scenario":
        """Return this scenario with the newest of the flows as its lead."""
        lead = newest(flows)
        return self if lead is None or lead is self.lead else replace(self, lead=lead)

    # Other scenarios

    @property
    def as_it_ran(self) -> "Scenario":
        return Scenario(stated=self.stated, _runs=self._runs)

    @property
    def unchanged(self) -> "Scenario":
        """The base alone, under the same assumptions."""
        return replace(self, changes=())

    def with_changes(self, changes: Iterable[Change]) -> "Scenario":
        return replace(self, changes=(*self.changes, *changes))

    def with_settings(self, preset: Preset) -> "Scenario":
        return self.with_changes(of_settings(preset))

    def with_max_tokens(self, by_slot: Mapping[str, int]) -> "Scenario":
        return self.with_changes(of_max_tokens(by_slot))

    def on_model(self, key: str) -> "Scenario":
        """Put every agent on this model, in place of any that the changes choose or describe."""
        kept = (c for c in self.changes if c.kind not in ("model", "price", *BY_MODEL))
        return replace(self, changes=tuple(in_order([*kept, Change("model", key)])))

    def on_window(self, window: int) -> "Scenario":
        """Serve every model with this window, with no guard, so that it holds on any release."""
        kept = (change for change in self.changes if not chooses_a_hosted_model(change))
        return replace(self, changes=(*kept, Change("window", str(window))), on_new_server=True)

    # The deployment that is judged

    @property
    def deployment(self) -> Deployment:
        return self.deployment_of(self.lead)

    @property
    def preset(self) -> Preset:
        return self.deployment.settings

    @property
    def release(self) -> Release:
        return self.deployment.release

    def base_of(self, flow: ParsedFlow | None) -> Deployment:
        return self.base or (self._run_of(flow).deployment if flow else self.stated)

    def deployment_of(self, flow: ParsedFlow | None) -> Deployment:
        key = None if self.base else flow
        if key not in self._deployments:
            self._deployments[key] = self._changed(self.base_of(flow))
        return self._deployments[key]

    def _changed(self, base: Deployment) -> Deployment:
        deployment = apply(base, self.changes) if self.changes else base
        if self.unguarded and not deployment.release.is_stated:
            return replace(deployment, release=releases.SOME_UNGUARDED)
        return deployment

    def record_of(self, flow: ParsedFlow) -> Record:
        return self._run_of(flow).record

    def _run_of(self, flow: ParsedFlow) -> _AsItRan:
        if flow not in self._runs:
            record = Record(flow)
            deployment = _without_disproved_guards(flow, as_it_ran(record, self.stated))
            self._runs[flow] = _AsItRan(record, deployment)
        return self._runs[flow]

    @cached_property
    def _deployments(self) -> dict[ParsedFlow | None, Deployment]:
        return {}

    # One chain under it

    def setup(self, flow: ParsedFlow, chain: ParsedChain) -> Setup:
        agent, typed, measured = AGENTS[chain.agent], self.typed, chain.measured
        serving = self.serving(flow, chain.agent, chain.log.model)
        plan = Plan(
            settings=self._settings(flow, agent.role) if self.summarizing else None,
            assistant=agent.role == "assistant",
            restore=self.summarizing and _first(typed.restore, otherwise=agent.restored),
            guard_window=serving.model.guard_window if self.summarizing else None,
            tool_bytes=_first(
                typed.tool_bytes,
                measured.tool_bytes,
                flow.calibration.tool_bytes.get(chain.agent),
                otherwise=agent.tool_bytes,
            ),
            id_bytes=_first(typed.id_bytes, measured.id_bytes, otherwise=assumptions.ID_BYTES),
            summary_bytes=_first(
                typed.summary_bytes, measured.summary_bytes, otherwise=assumptions.SUMMARY_BYTES
            ),
            recorded_sizes=typed.summary_bytes is None,
            next_call=True,
        )
        return Setup(plan, serving, self.serving(flow, "summarizer", flow.summarizer_log.model))

    def serving(self, flow: ParsedFlow, sender: str, ran_on: ModelName | None = None) -> Serving:
        """Return how the requests of an agent, or of a kind of single exchange, are served."""
        key = (flow, sender, ran_on)
        if key not in self._servings:
            slot, record = catalogue.slot_of(sender), self.record_of(flow)
            usual = record.model_in(slot)
            ran_on = ran_on if ran_on and ran_on.name else usual
            deployment, ran = self.deployment_of(flow), self._run_of(flow).deployment
            if ran_on != usual:
                ran = with_slot_as_it_ran(ran, record, slot, ran_on, self.stated)
                deployment = deployment if self.base else self._changed(ran)
            refusals = Refusals()
            if flow.failed_calls and not self.on_new_server:
                requests = self.refused.get(flow, ())
                refusals = refusals_of(deployment, ran, slot, record, ran_on, requests)
            self._servings[key] = serving_of(deployment, slot, record, ran_on, self.typed, refusals)
        return self._servings[key]

    def _settings(self, flow: ParsedFlow, role: Role) -> Settings:
        if (flow, role) not in self._effective:
            self._effective[flow, role] = effective(self.deployment_of(flow).settings.of(role))
        return self._effective[flow, role]

    @cached_property
    def _effective(self) -> dict[tuple[ParsedFlow, Role], Settings]:
        return {}

    @cached_property
    def _servings(self) -> dict[tuple[ParsedFlow, str, ModelName | None], Serving]:
        return {}

    def assumption(
        self, name: str, flow: ParsedFlow, chain: ParsedChain
    ) -> tuple[float | None, str]:
        """Return an assumption's value for this chain, and where that came from."""
        if (typed := getattr(self.typed, name)) is not None:
            return typed, "typed"
        plan, serving, _ = self.setup(flow, chain)
        measured = getattr(chain.measured, name)
        match name:
            case "bytes_per_token" if serving.model.bytes_per_token:
                return serving.model.bytes_per_token, "from the model"
            case "bytes_per_token":
                ratio = bytes_per_token_of(flow, serving.model, self.typed)
                value = ratio if serving.estimator.source == "tokenizer" else None
            case "reserve_tokens":
                value = serving.reserve
            case "cache_hits":
                value, measured = serving.cache_hits, cache_hits_of(flow, serving.model)
            case "tool_bytes":
                value = plan.tool_bytes
                measured = measured or flow.calibration.tool_bytes.get(chain.agent)
            case _:
                value = getattr(plan, name, None)
        return value, "assumed" if measured is None else "measured"


def chooses_a_hosted_model(change: Change) -> bool:
    is_in_catalogue = change.value in catalogue.PROVIDERS or change.value in catalogue.MODELS
    return change.name == "model" and is_in_catalogue


def _without_disproved_guards(flow: ParsedFlow, deployment: Deployment) -> Deployment:
    """Drop a guard that the installation lent, if it would have shrunk a run that it left alone."""
    if not flow.calibration.as_it_ran or flow.calibration.guard_acted:
        return deployment
    scenario, disproved = Scenario(base=deployment), []
    lent = {
        slot
        for slot in deployment.slots
        if deployment.sources_of(slot).window == INSTALLATION
        and deployment.model_of(slot).guard_window
    }
    scenario._runs[flow] = _AsItRan(Record(flow), deployment)
    for chain in flow.chains:
        if catalogue.slot_of(chain.agent) in lent and _would_be_compacted(scenario, flow, chain):
            label = deployment.slots[catalogue.slot_of(chain.agent)].model.label
            disproved.append(Change(f"guard.{label}", "false", INSTALLATION))
    return apply(deployment, disproved) if disproved else deployment


def _would_be_compacted(scenario: Scenario, flow: ParsedFlow, chain: ParsedChain) -> bool:
    plan = scenario.setup(flow, chain).plan
    unguarded = replace(plan, guard_window=None)
    sizes = remembered(chain.history, unguarded, lambda: replay(chain.history, unguarded)).sizes
    answered = sizes[: len(chain.history.calls)]
    return max(answered, default=0) > Guard(plan.guard_window or 0, plan.tool_bytes).most_bytes


def _first(*choices: T | None, otherwise: T) -> T:
    for choice in choices:
        if choice is not None:
            return choice
    return otherwise
