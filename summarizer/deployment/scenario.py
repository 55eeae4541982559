"""The question that a replay answers: this deployment, under these assumptions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple, TypeVar

from propcache.api import cached_property

from summarizer.chains import assumptions
from summarizer.chains.assumptions import Assumptions
from summarizer.chains.run_log import ModelName
from summarizer.deployment.installation import Installation
from summarizer.deployment.lineup import CUSTOM, Lineup
from summarizer.deployment.reasoning import sent_back
from summarizer.deployment.resolving import ResolvedSlot
from summarizer.deployment.serving import Serving
from summarizer.deployment.sources import AS_IT_RAN, DEFAULT, INSTALLATION, Origin
from summarizer.engine.replay import Plan
from summarizer.flows.answers import longest_answer
from summarizer.flows.as_it_ran import AsItRan
from summarizer.flows.parsed import ParsedChain, ParsedFlow, newest
from summarizer.pentagi import catalogue, releases
from summarizer.pentagi.catalogue import AGENTS, Model
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.releases import Release
from summarizer.pentagi.settings import NO_PRESET, Preset, Role, Settings, effective
from summarizer.tokens.calibration import ModelFit
from summarizer.tokens.estimator import GENERAL, Estimator, by_ratio, by_tokenizer

T = TypeVar("T")
_INSTALLED = Origin(INSTALLATION)


class Setup(NamedTuple):
    """A scenario as it applies to one chain."""

    plan: Plan
    serving: Serving
    summarizer: Serving


@dataclass(frozen=True)
class Scenario:
    """The values that were given. Each flow's record, and then the installation, has the rest."""

    preset: Preset = NO_PRESET
    lineup: Lineup = field(default_factory=Lineup)
    typed: Assumptions = field(default_factory=Assumptions)
    pentagi: str | None = None
    summarizing: bool = True
    installation: Installation = field(default_factory=Installation)
    unguarded: bool = False  # a release that nothing states is one with no guard
    origin: Origin = field(default_factory=Origin, compare=False)
    lead: ParsedFlow | None = field(default=None, compare=False)  # whose values stand for all

    def opened(self, flows: Sequence[ParsedFlow]) -> "Scenario":
        """Its preset and release become those of the newest flow, where it has none."""
        lead = newest(flows)
        if lead is None or lead is self.lead:
            return self
        return replace(self, preset=self.preset_of(lead), lead=lead)

    @property
    def as_it_ran(self) -> "Scenario":
        return Scenario(installation=self.installation)

    @property
    def as_installed(self) -> "Scenario":
        """The installation goes before each flow's record."""
        its = self.installation
        return replace(
            self,
            preset=its.preset,
            lineup=its.lineup,
            pentagi=its.pentagi,
            origin=_INSTALLED,
            lead=None,
        )

    @property
    def release(self) -> Release:
        return self.release_of(self.lead)[0]

    def release_of(self, flow: ParsedFlow | None) -> tuple[Release, str | None]:
        ran, installed = self.record(flow).release if flow else None, self.installation.pentagi
        if self.pentagi:
            return releases.NAMES[self.pentagi], self.origin.of("pentagi")
        if ran and (ran.is_stated or not installed):
            return ran, AS_IT_RAN
        if installed:
            return releases.NAMES[installed], INSTALLATION
        return releases.SOME_UNGUARDED if self.unguarded else releases.UNSTATED, None

    def preset_of(self, flow: ParsedFlow) -> Preset:
        if not self.preset.unset:
            return self.preset
        return self.preset.over(
            self._installed | self.record(flow).settings_beside(self._installed)
        )

    def source_of(self, variable: str, flow: ParsedFlow) -> str:
        if variable not in self.preset.unset:
            return self.origin.of(variable)
        if variable in self.record(flow).settings_beside(self._installed):
            return AS_IT_RAN
        return DEFAULT if variable in self.installation.preset.unset else INSTALLATION

    @cached_property
    def record(self) -> Callable[[ParsedFlow], AsItRan]:
        return cache(AsItRan)

    def _settings(self, flow: ParsedFlow, role: Role) -> Settings:
        if (flow, role) not in self._effective:
            self._effective[flow, role] = effective(self.preset_of(flow).of(role))
        return self._effective[flow, role]

    @cached_property
    def _installed(self) -> dict[str, int]:
        return self.installation.preset.given()

    @cached_property
    def _effective(self) -> dict[tuple[ParsedFlow, Role], Settings]:
        return {}

    @cached_property
    def _servings(self) -> dict[tuple[object, ...], Serving]:
        return {}

    def setup(self, flow: ParsedFlow, chain: ParsedChain) -> Setup:
        agent, typed, measured = AGENTS[chain.agent], self.typed, chain.measured
        serving = self.serving(flow, chain.agent, chain.log.model, chain.log.max_tokens)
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
        writer = flow.summarizer_log
        model = writer.model if writer.model.name else chain.log.model
        return Setup(plan, serving, self.serving(flow, "summarizer", model, writer.max_tokens))

    def serving(
        self, flow: ParsedFlow, kind: str, recorded: ModelName, max_tokens: int | None = None
    ) -> Serving:
        """For an agent or a kind of single exchange that ran on that model, with max_tokens."""
        key = (flow, kind, recorded, max_tokens)
        if key not in self._servings:
            self._servings[key] = self._serving(flow, catalogue.slot_of(kind), recorded, max_tokens)
        return self._servings[key]

    def _serving(
        self, flow: ParsedFlow, slot: str, recorded: ModelName, sent: int | None
    ) -> Serving:
        lineup, typed, (release, _) = self.lineup, self.typed, self.release_of(flow)
        its = ResolvedSlot(
            slot, recorded, lineup, self.origin, self.record(flow), self.installation
        )
        fit = flow.calibration.of(its.name)
        model = replace(
            its.model,
            guard_window=its.model.guard_window if release.has_guard else None,
            prices=its.prices(fit.prices),
        )
        configured, source = its.max_tokens(sent)
        max_tokens = configured if isinstance(configured, int) else its.default_max_tokens
        is_sent = configured != "none" or release.fills_max_tokens
        estimator = self._estimator(flow, model, fit)
        # A model that the catalogue lacks is still served by the provider chosen or recorded.
        provider = lineup.choice or ("" if lineup.slot(slot).model else recorded.provider)
        provider = provider if model.provider == CUSTOM else model.provider
        installed = self.installation.lineup.reasoning if fit.reasoning is None else None
        setting = installed if lineup.reasoning is None else lineup.reasoning
        return Serving(
            slot,
            model,
            min(max_tokens, model.output_limit or max_tokens) if is_sent else None,
            its.default_max_tokens,
            its.sources(source),
            its.server,
            _first(typed.reserve_tokens, otherwise=assumptions.RESERVE_TOKENS),
            typed.reserve_tokens is not None,
            estimator,
            _first(typed.cache_hits, cache_hits_of(flow, model), otherwise=assumptions.CACHE_HITS),
            longest_answer(flow, slot, estimator),
            its.is_as_recorded,
            sent_back(provider, release, setting, fit),
            its.tokens_a_minute,
        )

    def _estimator(self, flow: ParsedFlow, model: Model, fit: ModelFit) -> Estimator:
        if flow.tokenized:
            return by_tokenizer(self.bytes_per_token(flow, model))
        ratio = self.typed.bytes_per_token or model.bytes_per_token
        return by_ratio(ratio) if ratio else fit.estimator or GENERAL

    def bytes_per_token(self, flow: ParsedFlow, model: Model) -> float:
        measured = flow.chains[0].measured.bytes_per_token if flow.chains else None
        ratio = self.typed.bytes_per_token or model.bytes_per_token or measured
        return ratio or assumptions.BYTES_PER_TOKEN

    def assumption(
        self, name: str, flow: ParsedFlow, chain: ParsedChain
    ) -> tuple[float | None, str]:
        """Its value for this chain, and where that came from."""
        if (typed := getattr(self.typed, name)) is not None:
            return typed, "typed"
        plan, serving, _ = self.setup(flow, chain)
        measured = getattr(chain.measured, name)
        match name:
            case "bytes_per_token" if serving.model.bytes_per_token:
                return serving.model.bytes_per_token, "from the model"
            case "bytes_per_token":
                value = self.bytes_per_token(flow, serving.model) if flow.tokenized else None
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


def cache_hits_of(flow: ParsedFlow, model: Model) -> float | None:
    """On another model, the flow's pauses spoil the cache as they did on its own."""
    own = flow.calibration.of(name_of(model)).cache_hits
    others = (fit.cache_hits for fit in flow.calibration.models.values())
    return min(filter(None, others), default=None) if own is None else own


def _first(*choices: T | None, otherwise: T) -> T:
    for choice in choices:
        if choice is not None:
            return choice
    return otherwise
