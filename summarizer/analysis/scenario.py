"""The question that a replay answers: these chains, with these settings, on this model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from summarizer import assumptions
from summarizer.assumptions import Assumptions
from summarizer.catalogue import AGENTS, NO_WINDOW, Lineup, Model
from summarizer.chains.parsed import ParsedChain as Chain
from summarizer.engine.replay import Plan
from summarizer.settings import DEFAULT_PRESET, ROLES, Preset, Role, Settings, effective

T = TypeVar("T")


class Setup(NamedTuple):
    """A scenario as it applies to one chain."""

    plan: Plan
    model: Model
    summarizer: Model
    bytes_per_token: float
    reserve_tokens: int


@dataclass(frozen=True)
class Scenario:
    preset: Preset = DEFAULT_PRESET
    lineup: Lineup = NO_WINDOW
    typed: Assumptions = field(default_factory=Assumptions)
    summarizing: bool = True

    @cached_property
    def _effective(self) -> dict[Role, Settings]:
        return {role: effective(self.preset.of(role)) for role in ROLES}

    def setup(self, chain: Chain) -> Setup:
        agent, model = AGENTS[chain.agent], self.lineup.model_for(chain.agent)
        typed, measured = self.typed, chain.measured
        plan = Plan(
            settings=self._effective[agent.role] if self.summarizing else None,
            assistant=agent.role == "assistant",
            restore=self.summarizing and _first(typed.restore, otherwise=agent.restored),
            guard_window=model.guard_window if self.summarizing else None,
            tool_bytes=_first(typed.tool_bytes, measured.tool_bytes, otherwise=agent.tool_bytes),
            id_bytes=_first(typed.id_bytes, measured.id_bytes, otherwise=assumptions.ID_BYTES),
            summary_bytes=_first(
                typed.summary_bytes, measured.summary_bytes, otherwise=assumptions.SUMMARY_BYTES
            ),
        )
        ratio = _first(
            typed.bytes_per_token,
            model.bytes_per_token,
            measured.bytes_per_token,
            otherwise=assumptions.BYTES_PER_TOKEN,
        )
        reserve = _first(typed.reserve_tokens, otherwise=assumptions.RESERVE_TOKENS)
        return Setup(plan, model, self.lineup.summarizer, ratio, reserve)

    def assumption(self, name: str, chain: Chain) -> tuple[float, str]:
        """Its value for this chain, and where that came from."""
        setup = self.setup(chain)
        value: float = getattr(setup if name in Setup._fields else setup.plan, name)
        if getattr(self.typed, name) is not None:
            return value, "typed"
        if getattr(setup.model, name, None) is not None:
            return value, "from the model"
        return value, "assumed" if getattr(chain.measured, name) is None else "measured"


def _first(*choices: T | None, otherwise: T) -> T:
    for choice in choices:
        if choice is not None:
            return choice
    return otherwise
