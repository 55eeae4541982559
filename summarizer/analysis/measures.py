"""Tokens, headroom and the other measures, for one chain and for a whole flow."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple

from cachetools import LRUCache, cached

from summarizer.analysis.cost import Cost, chain_cost, total_cost
from summarizer.analysis.scenario import Chain, Scenario, Setup
from summarizer.catalogue import configured_max_tokens
from summarizer.chains.history import History
from summarizer.engine.guard import Guard
from summarizer.engine.replay import Plan, Replay, replay
from summarizer.engine.summaries import Step, Summary
from summarizer.tokens.calls import Weights
from summarizer.tokens.estimator import Estimator, by_ratio, by_tokenizer

_CACHED_CALLS = 600_000  # about 100 MB


@cached(LRUCache(_CACHED_CALLS, lambda kept: len(kept.sizes) + 20), lock=threading.Lock())
def cached_replay(history: History, plan: Plan) -> Replay:
    return replay(history, plan)


@cache
def _exact(ratio: float) -> tuple[int, int]:
    """3.2 as 16/5, so that a call exactly at the window is not lost to rounding."""
    return Fraction(str(ratio)).as_integer_ratio()


class Unavoidable(NamedTuple):
    call: int
    tokens: int
    size: int
    turn: int | None  # the newest turn; None when the header and schemas alone are too much


@dataclass(frozen=True)
class ChainResult:
    chain: Chain
    setup: Setup
    replay: Replay

    @property
    def calls(self) -> int:
        return len(self.replay.sizes)

    def tokens_in(self, size: int) -> int:
        numerator, denominator = _exact(self.setup.bytes_per_token)
        return -(-size * denominator // numerator)

    @cached_property
    def tokens(self) -> list[int]:
        weights = Weights(self.chain.history, self.estimator)
        return weights.at_calls(self.replay, self.setup.plan.tool_bytes)

    @cached_property
    def estimator(self) -> Estimator:
        make = by_tokenizer if self.chain.history.system_counts.tokens else by_ratio
        return make(self.setup.bytes_per_token)

    @cached_property
    def peak_tokens(self) -> int:
        return max(self.tokens, default=0)

    @property
    def room(self) -> int | None:
        """The tokens that a call may have."""
        window = self.setup.model.window
        return None if window is None else window - self.setup.reserve_tokens

    @property
    def least_headroom(self) -> int | None:
        return None if self.room is None or not self.calls else self.room - self.peak_tokens

    @cached_property
    def misfits(self) -> list[int]:
        """The calls that do not fit."""
        room = self.room
        if room is None or self.peak_tokens <= room:
            return self.replay.overflow
        over = [call for call, tokens in enumerate(self.tokens) if tokens > room]
        return sorted({*over, *self.replay.overflow}) if self.replay.overflow else over

    @property
    def worst_call(self) -> int:
        return max(self.misfits or range(self.calls), key=self.tokens.__getitem__, default=0)

    @cached_property
    def estimate(self) -> Guard | None:
        """PentAGI's view of the window. For a model with no guard, the view it would have."""
        window = self.setup.model.guard_window or self.setup.model.window
        return Guard(window, self.setup.plan.tool_bytes) if window else None

    @cached_property
    def misjudged(self) -> list[int]:
        """The calls that do not fit although PentAGI's estimate says that they do."""
        most = self.estimate.most_bytes if self.estimate else 0
        return [call for call in self.misfits if self.replay.sizes[call] <= most]

    @cached_property
    def unavoidable(self) -> list[Unavoidable]:
        if self.room is None:
            return []
        guarded = self.estimate if self.setup.plan.guard_window else None
        return [
            least
            for least in map(self._least_possible, self.misfits)
            if least.tokens > self.room or (guarded and least.size > guarded.most_bytes)
        ]

    def _least_possible(self, index: int) -> Unavoidable:
        history, plan = self.chain.history, self.setup.plan
        call = history.calls[index]
        section = history.sections[call.section]
        size = history.system_size + section.header.human
        # At a section's first call, only a restore or the guard can have removed the newest turn.
        is_first = section.turns[0].first == call.turn
        stays = call.turn > 0 and not (is_first and (plan.restore or plan.guard_window))
        if stays:
            size += history.turns[call.turn - 1].size
        tokens = self.tokens_in(size + plan.tool_bytes)
        return Unavoidable(index, tokens, size, call.turn - 1 if stays else None)

    @cached_property
    def sent(self) -> int:
        return sum(self.replay.sizes)

    @cached_property
    def unsummarized(self) -> int:
        return sum([call.size for call in self.chain.history.calls])

    @property
    def share_condensed(self) -> float:
        return 1 - self.sent / self.unsummarized if self.unsummarized else 0

    @property
    def verbatim(self) -> int:
        return sum(self.replay.verbatim) // max(1, self.calls)

    @property
    def removed(self) -> dict[Step, int]:
        removed = dict.fromkeys(Step, 0)
        for summary in self.replay.summaries:
            removed[summary.owner] += summary.removed
        return removed

    @cached_property
    def cut_prompts(self) -> list[Summary]:
        return [summary for summary in self.replay.summaries if summary.prompt_size > 65536]

    @property
    def extra_summaries(self) -> int:
        """Summarizer calls beyond one for every two model calls."""
        return max(0, len(self.replay.summaries) - self.calls // 2)

    @cached_property
    def cost(self) -> Cost:
        return chain_cost(self.replay, self.tokens, self.setup)


class MaxTokens(NamedTuple):
    agent: str
    safe: int
    configured: int
    at: ChainResult

    @property
    def is_too_high(self) -> bool:
        return self.configured > self.safe


@dataclass(frozen=True)
class FlowResult:
    scenario: Scenario
    chains: list[ChainResult]

    def _total(self, measure: Callable[[ChainResult], int]) -> int:
        return sum(map(measure, self.chains))

    @cached_property
    def worst_first(self) -> list[ChainResult]:
        def rank(result: ChainResult) -> tuple[bool, float, int]:
            headroom = float("inf") if result.least_headroom is None else result.least_headroom
            return not result.misfits, headroom, -result.peak_tokens

        return sorted(self.chains, key=rank)

    @cached_property
    def calls(self) -> int:
        return self._total(lambda each: each.calls)

    @cached_property
    def misfits(self) -> int:
        return self._total(lambda each: len(each.misfits))

    @property
    def misjudged(self) -> int:
        return self._total(lambda each: len(each.misjudged))

    @property
    def unavoidable(self) -> int:
        return self._total(lambda each: len(each.unavoidable))

    @cached_property
    def summaries(self) -> int:
        return self._total(lambda each: len(each.replay.summaries))

    @property
    def cut_prompts(self) -> int:
        return self._total(lambda each: len(each.cut_prompts))

    @property
    def peak_tokens(self) -> int:
        return max((each.peak_tokens for each in self.chains), default=0)

    @cached_property
    def least_headroom(self) -> int | None:
        headrooms = (each.least_headroom for each in self.chains)
        return min((each for each in headrooms if each is not None), default=None)

    @property
    def least_estimated_headroom(self) -> int | None:
        judged = ((each.estimate, each.replay.sizes) for each in self.chains if each.calls)
        return min((guard.headroom(max(sizes)) for guard, sizes in judged if guard), default=None)

    @property
    def share_condensed(self) -> float:
        unsummarized = self._total(lambda each: each.unsummarized)
        return 1 - self._total(lambda each: each.sent) / unsummarized if unsummarized else 0

    @cached_property
    def verbatim(self) -> int:
        return self._total(lambda each: sum(each.replay.verbatim)) // max(1, self.calls)

    @property
    def cost(self) -> Cost:
        return total_cost([each.cost for each in self.chains])

    @cached_property
    def max_tokens(self) -> list[MaxTokens]:
        """For each agent, at its peak."""
        found: dict[str, MaxTokens] = {}
        for result in sorted(self.chains, key=lambda each: -each.peak_tokens):
            agent, model = result.chain.agent, result.setup.model
            if model.window and result.calls and agent not in found:
                safe = model.window - result.peak_tokens
                found[agent] = MaxTokens(agent, safe, configured_max_tokens(model, agent), result)
        return list(found.values())


def evaluate(
    chains: Iterable[Chain],
    scenario: Scenario,
    run: Callable[[History, Plan], Replay] = cached_replay,
) -> FlowResult:
    setups = ((chain, scenario.setup(chain)) for chain in chains)
    results = [ChainResult(chain, setup, run(chain.history, setup.plan)) for chain, setup in setups]
    return FlowResult(scenario, results)
