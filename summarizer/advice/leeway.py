"""Spares the search most replays. Each one tells how far the limits could move to no effect."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

from summarizer.advice.max_tokens import uncut
from summarizer.advice.merge_range import MergeRange
from summarizer.analysis.capped import with_results_capped
from summarizer.analysis.chain_result import ChainResult
from summarizer.chains.parsed import ParsedChain, ParsedFlow
from summarizer.engine.replay import replay
from summarizer.engine.summaries import Step
from summarizer.scenario.scenario import Scenario
from summarizer.settings import Settings

T = TypeVar("T")
Limits = tuple[int, ...]  # in the order of Settings' fields, without the two of a MergeRange


class ChainTrials(Generic[T]):
    """One chain's scores under any settings."""

    def __init__(
        self,
        flow: ParsedFlow,
        chain: ParsedChain,
        scenario: Scenario,
        score: Callable[[ChainResult], T],
    ) -> None:
        self.flow, self.score, self.release = flow, score, scenario.release
        self.chain = with_results_capped(chain, scenario.typed.max_result_bytes)
        setup = scenario.setup(flow, self.chain)
        self.setup = setup._replace(seat=uncut(setup.seat))
        self.turn_sizes = sorted({turn.size for turn in self.chain.history.turns})
        # Where keeping more sections than there are is a crash, it counts that there are more.
        self.sections = len(self.chain.history.sections) + self.release.crashes_underfilled
        # By which limits may rise, then by the values of the others.
        self.known: dict[tuple[bool, ...], dict[Limits, list[tuple[Limits, MergeRange, T]]]] = {}

    def __call__(self, settings: Settings) -> T:
        limits = self._limits(settings)
        for free, by_others in self.known.items():
            for least, merges, score in by_others.get(_others(limits, free), ()):
                if merges.holds(settings) and all(map(int.__ge__, limits, least)):
                    return score
        return self._replayed(settings, limits)

    def _limits(self, settings: Settings) -> Limits:
        """Values that this chain cannot tell apart become one."""
        merges = settings.use_qa and self.sections > 1
        return (
            settings.preserve_last,
            settings.last_sec_bytes,
            bisect_right(self.turn_sizes, settings.max_bp_bytes),
            min(settings.keep_qa_sections, self.sections),
            merges,
            merges and settings.sum_human_in_qa,
        )

    def _replayed(self, settings: Settings, limits: Limits) -> T:
        plan, merges = replace(self.setup.plan, settings=settings), MergeRange(settings)
        done = replay(self.chain.history, plan, watch_merge=merges.watch)
        setup = self.setup._replace(plan=plan)
        score = self.score(ChainResult(self.flow, self.chain, setup, self.release, done))

        # A crash goes by the same limits, at passes that have nothing to merge.
        can_crash = self.release.crashes_underfilled
        if can_crash:
            merges.stop_falling()
            if done.underfilled_at is not None:
                merges.stop_rising()
        acted = {summary.owner for summary in done.summaries}
        unmerged = Step.MERGE not in acted
        all_kept = unmerged and Step.OLDER not in acted and not can_crash
        idle = Step.RECENT not in acted, Step.OVERSIZED not in acted
        free = (False, *idle, all_kept, False, unmerged)
        by_others = self.known.setdefault(free, {})
        by_others.setdefault(_others(limits, free), []).append((limits, merges, score))
        return score


def _others(limits: Limits, free: tuple[bool, ...]) -> Limits:
    return tuple([value for value, is_free in zip(limits, free, strict=True) if not is_free])
