"""The question that a replay answers: these chains, with these settings, on this model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from summarizer import assumptions, units
from summarizer.assumptions import Assumptions
from summarizer.catalogue import AGENTS, NO_WINDOW, Lineup, Model
from summarizer.chains.history import History
from summarizer.engine.replay import Plan
from summarizer.settings import DEFAULT_PRESET, ROLES, Preset, Role, Settings, effective

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Chain:
    """A history, and what is known of where it came from."""

    history: History
    agent: str
    label: str
    id: int = 0
    flow_id: int | None = None
    task_id: int | None = None
    measured: Assumptions = field(default_factory=Assumptions)
    cut_prompts: int = 0
    lost_messages: int = 0
    inherited: int = 0

    @property
    def role(self) -> Role:
        return AGENTS[self.agent].role

    @cached_property
    def gaps(self) -> str:
        """Why its peak is a lower bound. Blank when the history is whole."""
        gaps = []
        condensed = len(self.history.pairs) - len(self.history.calls) - self.inherited
        if condensed > 0:
            gaps.append(f"{units.counted(condensed, 'turn')} already condensed")
        if self.cut_prompts:
            gaps.append(f"the middle of {units.counted(self.cut_prompts, 'summarizer prompt')} cut")
        if self.lost_messages:
            gaps.append(f"{units.counted(self.lost_messages, 'message')} lost")
        return ", ".join(gaps)


def chain_label(key: str, agent: str, task_id: int | None) -> str:
    return key if task_id is None else f"{agent}, task {task_id}"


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
