"""Spares the search most replays, by reusing one for all the settings that would give it.

`engine.comparing` explains how a replay knows those settings.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from operator import attrgetter
from typing import Generic, TypeVar

from summarizer.analysis.chain_result import ChainResult
from summarizer.caching import Cache
from summarizer.chains.history import History
from summarizer.deployment.scenario import Scenario
from summarizer.engine.comparing import FIELDS
from summarizer.engine.replay import Plan, Replay, replay
from summarizer.flows.capped import with_results_capped
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.pentagi.settings import Settings

T = TypeVar("T")
_Kept = Cache[tuple["ChainReplays", int], Replay]
_KEPT_CALLS = 200_000  # about 60 MB
_values_of = attrgetter(*FIELDS)


class _Coverage(dict[int, int]):
    """Maps each value of one setting to a bit mask of the replays whose range holds that value."""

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


class ChainReplays:
    """The replays of one chain, which differ only in their settings."""

    def __init__(self, kept: _Kept, history: History, plan: Plan, can_crash: bool) -> None:
        self.history, self.plan, self.can_crash = history, plan, can_crash
        self.settings: list[Settings] = []  # of each
        self._kept = kept
        self._coverages = [_Coverage() for _ in FIELDS]

    def place_of(self, settings: Settings) -> int:
        """Return the number of a replay whose ranges hold these settings. Make one if needed."""
        replays = -1
        for coverage, value in zip(self._coverages, _values_of(settings), strict=True):
            replays &= coverage[value]
        return replays.bit_length() - 1 if replays else self._added(settings)

    def at(self, place: int) -> Replay:
        if not (done := self._kept.get((self, place))):
            done = replay(self.history, replace(self.plan, settings=self.settings[place]))
            self._kept.put((self, place), done)
        return done

    def _added(self, settings: Settings) -> int:
        self.settings.append(settings)
        done = self.at(place := len(self.settings) - 1)
        also = done.compared_for_crash if self.can_crash else done.compared
        both = zip(self._coverages, _values_of(done.compared), _values_of(also), strict=True)
        for coverage, one, other in both:
            coverage.add(max(one.least, other.least), min(one.most, other.most))
        return place


class Replays:
    """A store of replays that several searches share. With no guard, the window does not matter."""

    def __init__(self) -> None:
        kept: _Kept = Cache(_KEPT_CALLS, lambda done: min(_KEPT_CALLS, len(done.sizes) + 10))
        self.of = cache(partial(ChainReplays, kept))


class ChainScores(Generic[T]):
    """Call it with settings to get one chain's score under them."""

    score: Callable[[ChainResult], T]

    def __init__(
        self, flow: ParsedFlow, chain: ParsedChain, scenario: Scenario, replays: Replays
    ) -> None:
        self.flow, self.scenario, self.shared = flow, scenario, replays
        self.release = scenario.deployment_of(flow).release
        self.chain = with_results_capped(chain, scenario.typed.max_result_bytes)
        self.setup = scenario.setup(flow, self.chain)
        can_crash = self.release.crashes_underfilled
        self._replays = replays.of(self.chain.history, self.setup.plan, can_crash)
        self._scores: dict[int, T] = {}

    def __call__(self, settings: Settings) -> T:
        place = self._replays.place_of(settings)
        if place not in self._scores:
            done = self._replays.at(place)
            result = ChainResult(self.flow, self.chain, self.setup, self.release, done)
            self._scores[place] = self.score(result)
        return self._scores[place]
