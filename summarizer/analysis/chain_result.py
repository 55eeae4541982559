"""One chain's replay, held against the models that serve it: its tokens, misfits and cost."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar, cast

from propcache.api import cached_property

from summarizer.analysis.cost import Traffic
from summarizer.analysis.look_backs import LookBacks, look_backs_of
from summarizer.analysis.requests import Requests
from summarizer.chains.history import History
from summarizer.chains.memo import remembered
from summarizer.deployment.scenario import Setup
from summarizer.engine.guard import RESERVE_TOKENS, Guard
from summarizer.engine.replay import Plan, Replay, replay
from summarizer.engine.summaries import SYSTEM_PROMPT_BYTES, Step, Summary
from summarizer.flows.answers import Answers, answers_of
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.limits import KB
from summarizer.pentagi.releases import Release
from summarizer.tokens.calls import Weights, cacheable
from summarizer.tokens.error import error_of
from summarizer.tokens.estimator import Doubt, Estimator, whole
from summarizer.tokens.reasoning import Reach, reach_of

T = TypeVar("T")
_LOST_BYTES = 80 * KB  # the most that a result usually has, of those that enter a chain whole
_QUOTING_ERROR = 0.03  # a summarizer's prompt lays messages out anew, so no count of them is exact


def cached_replay(history: History, plan: Plan) -> Replay:
    """Replay a history, or return the kept result.

    If the guard would never act, the replay without it is the same, and serves for every window.
    """
    if plan.guard_window:
        unguarded = cached_replay(history, replace(plan, guard_window=None))
        if max(unguarded.sizes, default=0) <= Guard(plan.guard_window, plan.tool_bytes).most_bytes:
            return unguarded
    return remembered(history, plan, lambda: replay(history, plan))


def weights_of(history: History, estimator: Estimator) -> Weights:
    return remembered(history, estimator, lambda: Weights(history, estimator))


class Unavoidable(NamedTuple):
    """A call reduced to what no setting can remove."""

    call: int
    tokens: int
    size: int
    turn: int | None  # the newest; None when a pass may have removed it


@dataclass(frozen=True, eq=False)
class ChainResult:
    flow: ParsedFlow
    chain: ParsedChain
    setup: Setup
    release: Release
    replay: Replay

    @property
    def answered(self) -> int:
        """The number of calls that got an answer, which leaves out the next call."""
        return len(self.chain.history.calls)

    @cached_property
    def weights(self) -> Weights:
        return weights_of(self.chain.history, self.setup.serving.estimator)

    @cached_property
    def calls(self) -> Requests:
        """The agent's requests. The next call, if there is one, comes last."""
        serving, schemas = self.setup.serving, self.setup.plan.tool_bytes
        key = (serving.estimator, serving.reasoning, self._last_billed)
        tokens, error = self._once(key, self._measure_calls)
        missing = whole(serving.estimator.summary(_LOST_BYTES)) if self.chain.gaps else 0
        answers = self.answers.by_call, self.answers.error
        return Requests(serving, tokens, self.replay.sizes, error, schemas, missing, *answers)

    def _measure_calls(self) -> tuple[list[int], float]:
        (plan, serving, _), replay = self.setup, self.replay
        tokens = self.weights.at_calls(replay, plan.tool_bytes, self._reach)
        if not serving.estimator.doubt:
            return tokens, serving.estimator.error
        widest = self._reach_if(serving.reasoning.keeps_earlier is not False)
        doubts = self._doubts(serving.estimator.doubt).at_calls(replay, plan.tool_bytes, widest)
        if widest != self._reach:  # the server may count the reasoning of earlier requests too
            most = self.weights.at_calls(replay, plan.tool_bytes, widest)
            doubts = [doubt + high - n for doubt, high, n in zip(doubts, most, tokens, strict=True)]
        return tokens, error_of(serving.estimator, tokens, doubts)

    @property
    def _reach(self) -> Reach:
        return self._reach_if(bool(self.setup.serving.reasoning.keeps_earlier))

    def _reach_if(self, keeps_earlier: bool) -> Reach:
        is_sent = self.setup.serving.reasoning.is_sent and self.chain.history.has_reasoning
        return reach_of(is_sent, keeps_earlier, self.setup.plan.restore)

    @cached_property
    def _last_billed(self) -> int:
        """The turn whose results are the first text that no bill has paid for."""
        return max((bill.last for bill in self.chain.log.bills if bill.usage.input), default=-1)

    def _doubts(self, doubt: Doubt) -> Weights:
        history, later = self.chain.history, (self._last_billed, doubt.unbilled)
        return remembered(history, (doubt, later), lambda: Weights(history, doubt.billed, later))

    @cached_property
    def prompts(self) -> Requests:
        """What the summarizer model receives for each summary."""
        serving, limit = self.setup.summarizer, self.release.prompt_limit

        def measure() -> tuple[list[int], list[int], float]:
            weights = weights_of(self.chain.history, serving.estimator)
            tokens, sizes = weights.summarizer_prompts(self.replay, limit)
            if not tokens or not serving.estimator.doubt:
                return tokens, sizes, serving.estimator.error
            doubts, _ = self._doubts(serving.estimator.doubt).summarizer_prompts(self.replay, limit)
            return tokens, sizes, max(_QUOTING_ERROR, error_of(serving.estimator, tokens, doubts))

        return Requests(
            serving, *self._once((serving.estimator, limit, self._last_billed), measure)
        )

    @property
    def may_overflow_summarizer(self) -> bool:
        """Whether a prompt could be too large. If not, the prompts need not be counted."""
        room = self.setup.summarizer.room
        return room is not None and room < SYSTEM_PROMPT_BYTES + self.release.prompt_limit

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep a result with the replay.

        Its tokens are the same under every window that a page tries.
        """
        if key not in self.replay.derived:
            self.replay.derived[key] = make()
        return cast(T, self.replay.derived[key])

    @cached_property
    def summaries(self) -> list[Summary]:
        """The summaries that were made by the end of the history."""
        return self.replay.summaries[: self.replay.written]

    @property
    def crashes(self) -> bool:
        return self.release.crashes_underfilled and self.replay.underfilled_at is not None

    def is_next(self, call: int) -> bool:
        return call == self.answered

    def call_name(self, call: int) -> str:
        return "the next call" if self.is_next(call) else f"call {call + 1:,}"

    @cached_property
    def window_needed(self) -> int:
        """The smallest window in which the chain is sure to fit.

        The guard never acts in a window that large, so the replay is taken without it.
        """
        free = self
        if self.replay.compacted:
            plan = replace(self.setup.plan, guard_window=None)
            free = replace(self, replay=cached_replay(self.chain.history, plan))
        needed = max(free.calls.window_needed, free.prompts.window_needed)
        is_settled = self.release.is_stated or not self.release.has_guard
        is_green = is_settled and not (self.calls.at_risk or self.prompts.at_risk)
        if not is_green or not self.setup.serving.model.window:
            return needed
        windows = (self.setup.serving.model.window, self.setup.summarizer.model.window or needed)
        return min(needed, max(windows))

    @cached_property
    def unavoidable(self) -> list[Unavoidable]:
        """The calls that would not fit under any settings, even with the lowest max_tokens."""
        if not self.calls.misfits or not self._may_be_unavoidable():
            return []
        return [*filter(self._is_over, map(self.least_possible, self.calls.misfits))]

    @property
    def has_avoidable(self) -> bool:
        """Whether other settings could save a call."""
        return not all(map(self._is_over, map(self.least_possible, self.calls.misfits)))

    def _is_over(self, least: Unavoidable) -> bool:
        is_refused = self.calls.estimate(least.size) > self._most_estimate
        return is_refused or least.tokens > self.setup.serving.best_room

    @property
    def _most_estimate(self) -> float:
        return (self.setup.serving.model.guard_window or float("inf")) - RESERVE_TOKENS

    def _may_be_unavoidable(self) -> bool:
        """Test cheaply whether the largest request and the largest turn together could overflow."""
        weights = self.weights
        largest = max(weights.systems) + max(weights.requests) + max(weights.turns, default=0)
        largest += weights.reasoning.most
        schemas = weights.schemas(self.setup.plan.tool_bytes)
        is_guarded = self.calls.peak_estimate > self._most_estimate
        return is_guarded or largest + schemas > self.setup.serving.best_room

    @cached_property
    def fixed_tokens(self) -> int:
        """The system prompt and the schemas."""
        schemas = self.weights.schemas(self.setup.plan.tool_bytes)
        return whole(self.weights.system + schemas)

    def least_possible(self, index: int) -> Unavoidable:
        history, plan, weights = self.chain.history, self.setup.plan, self.weights
        call = history.requests[index]
        section = history.sections[call.section]
        size = history.system_size_in(call.section) + section.header.human
        tokens = weights.systems[call.section] + weights.requests[call.section]
        # At a section's first call, only a restore or the guard can have removed the newest turn.
        is_first = not section.turns or section.turns[0].first == call.turn
        stays = call.turn > 0 and not (is_first and (plan.restore or plan.guard_window))
        if stays:
            size += history.turns[call.turn - 1].size
            tokens += weights.turns[call.turn - 1]
            if self._reach == "all" or (self._reach == "section" and not is_first):
                tokens += weights.reasoning.turns[call.turn - 1]
        tokens += weights.schemas(plan.tool_bytes)
        return Unavoidable(index, whole(tokens), size, call.turn - 1 if stays else None)

    @property
    def look_backs(self) -> LookBacks:
        key = ("look-backs", self.chain.look_backs)
        return self._once(key, lambda: look_backs_of(self.chain, self.replay))

    @cached_property
    def sent(self) -> int:
        return sum(self.replay.sizes[: self.answered])

    @cached_property
    def verbatim_sum(self) -> int:
        return sum(self.replay.verbatim[: self.answered])

    @property
    def removed(self) -> dict[Step, int]:
        removed = dict.fromkeys(Step, 0)
        for summary in self.summaries:
            removed[summary.owner] += summary.removed
        return removed

    @cached_property
    def cut_prompts(self) -> list[Summary]:
        whole_size = SYSTEM_PROMPT_BYTES + self.release.prompt_limit
        sized = zip(self.summaries, self.prompts.sizes, strict=False)
        return [summary for summary, size in sized if size == whole_size]

    @property
    def extra_summaries(self) -> int:
        """The summarizer's calls beyond one for every two model calls."""
        return max(0, self.replay.written - self.answered // 2)

    @cached_property
    def traffic(self) -> tuple[Traffic, Traffic]:
        """What the settings steer: the agent's input, and the summarizer's input and output."""
        serving, summarizer = self.setup.serving, self.setup.summarizer
        tokens = self.calls.tokens[: self.answered]
        is_cached = serving.model.prices and serving.model.prices.cache_read is not None
        kept = (
            sum(cacheable(tokens, self.replay, self.setup.plan.tool_bytes)) if is_cached else None
        )
        written = summarizer.estimator.summary(
            sum([summary.text.size for summary in self.summaries])
        )
        return (
            Traffic(serving, sum(tokens), 0, kept),
            Traffic(summarizer, sum(self.prompts.tokens[: self.replay.written]), written),
        )

    @cached_property
    def answers(self) -> Answers:
        return answers_of(self.chain, self.setup.serving.estimator)
