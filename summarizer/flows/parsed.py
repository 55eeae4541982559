"""Flows as a replay takes them: sizes and counts, and no text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from msgspec import structs
from propcache.api import cached_property

from summarizer import units
from summarizer.chains.assumptions import Assumptions
from summarizer.chains.history import History
from summarizer.pentagi.catalogue import AGENTS
from summarizer.pentagi.settings import Role
from summarizer.record.error_reading import read_again
from summarizer.record.run_log import ChainLog, FlowFailure, FlowLog, ModelName
from summarizer.text.needs import Needs
from summarizer.tokens.calibration import Calibration
from summarizer.tokens.counting import Counting
from summarizer.tokens.estimator import Estimator


@dataclass(frozen=True, eq=False)
class ParsedChain:
    """One agent's history, with what its record tells."""

    history: History
    agent: str
    label: str
    id: int = 0
    task_id: int | None = None
    measured: Assumptions = field(default_factory=Assumptions)
    log: ChainLog = field(default_factory=ChainLog)
    cut_prompts: int = 0
    lost_messages: int = 0
    inherited: int = 0
    needs: Needs = field(default_factory=Needs)

    @cached_property
    def look_backs(self) -> int:
        return len({turn for trail in self.needs.literals for turn in trail.uses})

    @property
    def role(self) -> Role:
        return AGENTS[self.agent].role

    @property
    def is_open(self) -> bool:
        """Whether the chain waits for an answer, or for a tool's result."""
        history = self.history
        return history.has_next_call or any(turn.in_progress for turn in history.turns[-1:])

    @cached_property
    def gaps(self) -> str:
        """What is missing of the history, in words. If anything is, its peak is a lower bound."""
        gaps = []
        condensed = len(self.history.turns) - len(self.history.calls) - self.inherited
        if condensed > 0:
            gaps.append(f"{units.counted(condensed, 'turn')} already condensed")
        if self.cut_prompts:
            gaps.append(f"the middle of {units.counted(self.cut_prompts, 'summarizer prompt')} cut")
        if self.lost_messages:
            gaps.append(f"{units.counted(self.lost_messages, 'message')} lost")
        return ", ".join(gaps)


@dataclass(frozen=True, eq=False)
class ParsedFlow:
    """A flow's chains, with its record and what was learnt from that."""

    name: str
    chains: tuple[ParsedChain, ...]
    id: int = 0
    pentagi_id: int | None = None
    log: FlowLog = field(default_factory=FlowLog)
    calibration: Calibration = field(default_factory=Calibration)
    counting: Counting | None = None  # set where its tokens were counted, and not estimated
    window: int | None = None  # stated for this flow alone
    guard: bool = False

    def __post_init__(self) -> None:
        failures = tuple(
            structs.replace(failed, failure=read_again(failed.failure))
            for failed in self.log.failures
        )
        object.__setattr__(self, "log", structs.replace(self.log, failures=failures))

    @cached_property
    def failed_calls(self) -> list[FlowFailure]:
        """The failures in its log, and any death that only a chain has on record."""
        deaths = (
            FlowFailure(chain.log.failure, chain.agent, chain.log.model, ended=True)
            for chain in self.chains
            if chain.log.failure
        )
        return [*dict.fromkeys([*self.log.failures, *deaths])]

    @cached_property
    def has_died(self) -> bool:
        return self.log.status == "failed" or any(chain.log.failure for chain in self.chains)

    @cached_property
    def has_ended(self) -> bool:
        """Whether the flow ran to its end. One that died did not, whatever PentAGI shows."""
        if self.has_died or self.log.status in ("created", "running"):
            return False
        return self.log.status == "finished" or self._is_at_rest

    @property
    def _is_at_rest(self) -> bool:
        """Whether no chain waits for anything, and each task that was planned is reported."""
        tasks = {
            agent: {chain.task_id for chain in self.chains if chain.agent == agent}
            for agent in ("generator", "reporter")
        }
        is_reported = tasks["generator"] <= tasks["reporter"]
        return is_reported and not any(chain.is_open for chain in self.chains)

    @cached_property
    def longest_answers(self) -> dict[tuple[str, Estimator], int]:
        """A store for `longest_answer`, by slot and estimator."""
        return {}

    @cached_property
    def summarizer_log(self) -> ChainLog:
        """The model that last wrote its summaries, and the max_tokens that it was sent."""
        written = [exchange for exchange in self.log.exchanges if exchange.kind == "summarizer"]
        return ChainLog(written[-1].model, written[-1].max_tokens) if written else ChainLog()


def newest(flows: Sequence[ParsedFlow]) -> ParsedFlow | None:
    """Return the flow that started last. Among those that do not say when, take the last given."""
    started = {flow: flow.log.started.timestamp() if flow.log.started else 0 for flow in flows}
    return max(reversed(flows), key=started.__getitem__, default=None)


class ChainFacts(Protocol):
    """What a file and the database both know of a chain."""

    key: str
    task_id: int | None
    tool_bytes: int | None
    cut_prompts: int
    lost_messages: int
    inherited: int
    log: ChainLog


class ChainSource(NamedTuple):
    facts: ChainFacts
    agent: str
    history: History
    needs: Needs
    id: int = 0


def build_chains(
    sources: Sequence[ChainSource], measured: Assumptions, model: ModelName
) -> tuple[ParsedChain, ...]:
    """Label a flow's chains, and give the flow's `measured` and `model` to those with none."""
    labels = units.told_apart(chain_label(s.facts.key, s.agent, s.facts.task_id) for s in sources)
    return tuple(
        ParsedChain(
            history,
            agent,
            label,
            chain_id,
            facts.task_id,
            replace(measured, tool_bytes=facts.tool_bytes),
            _completed(facts.log, model),
            facts.cut_prompts,
            facts.lost_messages,
            facts.inherited,
            needs,
        )
        for (facts, agent, history, needs, chain_id), label in zip(sources, labels, strict=True)
    )


def _completed(log: ChainLog, model: ModelName) -> ChainLog:
    failure = log.failure and read_again(log.failure)
    return structs.replace(log, model=log.model if log.model.name else model, failure=failure)


def chain_label(key: str, agent: str, task_id: int | None) -> str:
    """Name a chain for pages.

    A key that does not start with the agent's type is the operator's own.
    """
    if task_id is not None:
        return f"{agent_title(agent)}, task {task_id}"
    return agent_title(agent) if key.partition(",")[0] == agent else key


def agent_title(agent: str) -> str:
    return agent.replace("_", " ").capitalize()
