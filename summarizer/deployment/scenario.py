"""The question that a replay answers: this deployment, under these assumptions."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from summarizer.chains import assumptions
from summarizer.chains.assumptions import Assumptions
from summarizer.chains.run_log import ModelName
from summarizer.deployment.lineup import CUSTOM, Lineup, StatedWindow, is_same_model, name_of
from summarizer.deployment.reasoning import sent_back
from summarizer.deployment.serving import Serving
from summarizer.engine.replay import Plan
from summarizer.flows.answers import longest_answer
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.pentagi import catalogue, releases
from summarizer.pentagi.catalogue import AGENTS, Model
from summarizer.pentagi.releases import Release
from summarizer.pentagi.settings import DEFAULT_PRESET, ROLES, Preset, Role, Settings, effective
from summarizer.tokens.calibration import ModelFit
from summarizer.tokens.estimator import GENERAL, Estimator, by_ratio, by_tokenizer

T = TypeVar("T")


class Setup(NamedTuple):
    """A scenario as it applies to one chain."""

    plan: Plan
    serving: Serving
    summarizer: Serving


@dataclass(frozen=True)
class Scenario:
    """Jobs store it, so new fields need defaults."""

    preset: Preset = DEFAULT_PRESET
    lineup: Lineup = field(default_factory=Lineup)
    typed: Assumptions = field(default_factory=Assumptions)
    pentagi: str | None = None  # the release, where it was given
    summarizing: bool = True

    @property
    def release(self) -> Release:
        return releases.NAMES.get(self.pentagi or "", releases.UNSTATED)

    @cached_property
    def _effective(self) -> dict[Role, Settings]:
        return {role: effective(self.preset.of(role)) for role in ROLES}

    @cached_property
    def _servings(self) -> dict[tuple[object, ...], Serving]:
        return {}

    def setup(self, flow: ParsedFlow, chain: ParsedChain) -> Setup:
        agent, typed, measured = AGENTS[chain.agent], self.typed, chain.measured
        serving = self.serving(flow, chain.agent, chain.log.model, chain.log.max_tokens)
        plan = Plan(
            settings=self._effective[agent.role] if self.summarizing else None,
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
        lineup, typed = self.lineup, self.typed
        stated = StatedWindow(flow.window, flow.guard) if flow.window else None
        model = lineup.model_for(slot, recorded, stated)
        is_as_recorded = is_same_model(name_of(model), recorded.name)
        fit = _fit(flow, model)
        model = replace(
            model,
            guard_window=model.guard_window if self.release.has_guard else None,
            prices=model.prices or fit.prices,
        )
        default = lineup.default_max_tokens(slot, model)
        configured = lineup.slot(slot).max_tokens or model.max_tokens
        if configured == "none" and self.release.fills_max_tokens:
            configured = None
        sent = sent if is_as_recorded else None
        max_tokens = configured if isinstance(configured, int) else default
        max_tokens = max_tokens if configured or not sent else sent
        estimator = self._estimator(flow, model, fit)
        # A model that the catalogue lacks is still served by the provider chosen or recorded.
        provider = lineup.choice or ("" if lineup.slot(slot).model else recorded.provider)
        provider = provider if model.provider == CUSTOM else model.provider
        return Serving(
            slot,
            model,
            None if configured == "none" else min(max_tokens, model.output_limit or max_tokens),
            "yours" if configured else "recorded" if sent else "assumed",
            lineup.server_of(model),
            _first(typed.reserve_tokens, otherwise=assumptions.RESERVE_TOKENS),
            typed.reserve_tokens is not None,
            estimator,
            _first(typed.cache_hits, fit.cache_hits, otherwise=assumptions.CACHE_HITS),
            longest_answer(flow, slot, estimator),
            is_as_recorded,
            sent_back(provider, self.release, lineup.reasoning, fit),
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
                value, measured = serving.cache_hits, _fit(flow, serving.model).cache_hits
            case "tool_bytes":
                value = plan.tool_bytes
                measured = measured or flow.calibration.tool_bytes.get(chain.agent)
            case _:
                value = getattr(plan, name, None)
        return value, "assumed" if measured is None else "measured"


def _fit(flow: ParsedFlow, model: Model) -> ModelFit:
    """One model's factors and prices are not another's."""
    fits, name = flow.calibration.models, name_of(model)
    alike = (fit for other, fit in fits.items() if is_same_model(other, name))
    return fits.get(name) or next(alike, ModelFit())


def _first(*choices: T | None, otherwise: T) -> T:
    for choice in choices:
        if choice is not None:
            return choice
    return otherwise
