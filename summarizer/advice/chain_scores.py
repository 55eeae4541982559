"""Spares the search most replays: each one answers for all the settings that would give it."""

from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from typing import Generic, TypeVar

from summarizer.analysis.chain_result import ChainResult
from summarizer.deployment.scenario import Scenario
from summarizer.engine.comparing import FIELDS
from summarizer.engine.replay import replay
from summarizer.flows.capped import with_results_capped
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.pentagi.settings import Settings

T = TypeVar("T")
_each_field = attrgetter(*FIELDS)


class _Coverage(dict[int, int]):
    """For each value of one setting, a bit for each replay whose range holds it."""

    def __init__(self) -> None:
        self.ranges: list[tuple[int, int]] = []

    def __missing__(self, value: int) -> int:
        places = (at for at, (least, most) in enumerate(self.ranges) if least <= value <= most)
        self[value] = sum(1 << at for at in places)
        return self[value]

    def add(self, least: int, most: int) -> None:
        bit = 1 << len(self.ranges)
        self.ranges.append((least, most))
        for value in self:
            if least <= value <= most:
                self[value] |= bit


class ChainScores(Generic[T]):
    """One chain's scores under any settings."""

    def __init__(
        self,
        flow: ParsedFlow,
        chain: ParsedChain,
        scenario: Scenario,
        score: Callable[[ChainResult], T],
    ) -> None:
        self.flow, self.score, self.release = flow, score, scenario.release_of(flow)[0]
        self.chain = with_results_capped(chain, scenario.typed.max_result_bytes)
        self.setup = scenario.setup(flow, self.chain)
        self._scores: list[T] = []
        self._coverages = [_Coverage() for _ in FIELDS]

    def __call__(self, settings: Settings) -> T:
        replays = -1
        for coverage, value in zip(self._coverages, _each_field(settings), strict=True):
            replays &= coverage[value]
        return self._scores[replays.bit_length() - 1] if replays else self._replayed(settings)

    def _replayed(self, settings: Settings) -> T:
        setup = self.setup._replace(plan=replace(self.setup.plan, settings=settings))
        done = replay(self.chain.history, setup.plan)
        self._scores.append(
            self.score(ChainResult(self.flow, self.chain, setup, self.release, done))
        )
        also = done.compared_for_crash if self.release.crashes_underfilled else done.compared
        both = zip(self._coverages, _each_field(done.compared), _each_field(also), strict=True)
        for coverage, one, other in both:
            coverage.add(max(one.least, other.least), min(one.most, other.most))
        return self._scores[-1]
