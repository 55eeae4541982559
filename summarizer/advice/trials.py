"""Scores one role's settings on its chains, and on longer runs of them."""

from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter
from typing import NamedTuple

from propcache.api import cached_property

from summarizer.advice.chain_scores import ChainScores
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.cost import Cost, total_cost
from summarizer.analysis.longer_run import lengthened, with_longer_summaries
from summarizer.analysis.look_backs import ENOUGH_LOOK_BACKS
from summarizer.pentagi.settings import Role, Settings, effective

_AMPLE = 0.75  # a chain has room to spare if its largest call takes no more of the room
_HOPELESS_SHARE = 0.1
_UNBOUNDED = 2**62


class Score(NamedTuple):
    """How one chain does under some settings."""

    crashes: int
    misfits: int
    at_risk: int
    extra_summaries: int
    verbatim: int
    summaries: int
    cut_prompts: int
    look_backs: int  # kept
    window_needed: int
    peak: int
    prompt_peak: int
    cost: Cost


def _score(result: ChainResult) -> Score:
    calls, prompts = result.calls, result.prompts
    return Score(
        result.crashes,
        len(calls.misfits) + len(prompts.misfits),
        len(calls.at_risk) + len(prompts.at_risk),
        result.extra_summaries,
        result.verbatim_sum,
        result.replay.written,
        len(result.cut_prompts),
        result.look_backs.kept,
        max(calls.window_needed, prompts.window_needed),
        calls.peak,
        prompts.peak,
        total_cost([traffic.cost() for traffic in result.traffic]),
    )


def _longer_misfits(result: ChainResult) -> int:
    """Count the calls that fail. A crash ends them all."""
    if result.crashes:
        return len(result.calls)
    prompts = result.prompts.misfits if result.may_overflow_summarizer else ()
    return len(result.calls.misfits) + len(prompts)


class ScoredChain(ChainScores[Score]):
    """A chain that settings are tried on. Call it with settings to get their `Score`."""

    score = staticmethod(_score)

    @cached_property
    def longer(self) -> "LongerChain":
        scenario = with_longer_summaries(self.scenario)
        return LongerChain(self.flow, lengthened(self.chain), scenario, self.shared)


class LongerChain(ChainScores[int]):
    """A chain of the longer run. Call it with settings to count the calls that fail."""

    score = staticmethod(_longer_misfits)


class TuningSet:
    """The chains of one role that a search tunes on, and how they do under today's settings."""

    def __init__(
        self,
        role: Role,
        chains: Sequence[ScoredChain],
        stand_ins: Sequence[LongerChain],
        can_be_sure: bool,
        may_loosen: bool = True,
    ) -> None:
        """Score today's settings on the chains.

        `stand_ins` are built-in chains that join the longer run. `can_be_sure` is false when a
        single exchange keeps the verdict from being green in any case. Without `may_loosen`, no
        setting may be higher than it is now.
        """
        self.may_loosen = may_loosen
        self.role, self.chains = role, chains
        self.stand_ins, self.can_be_sure = stand_ins, can_be_sure
        self.calls = sum(len(scored.chain.history.calls) for scored in self.chains)
        look_backs = sum(scored.chain.look_backs for scored in self.chains)
        self.look_backs = look_backs if look_backs >= ENOUGH_LOOK_BACKS else 0  # to rank by
        self.settings = effective(chains[0].scenario.preset.of(role))
        self.now = [chain(self.settings) for chain in self.chains]
        self.misfits_now = sum(score.misfits for score in self.now)
        self.peaks_now = self.peaks(self.now)
        self.has_room_to_spare = may_loosen and all(
            not score.at_risk and score.peak <= _AMPLE * (scored.setup.serving.room or 0)
            for scored, score in zip(chains, self.now, strict=True)
        )

    @cached_property
    def longer(self) -> list[LongerChain]:
        return [*(scored.longer for scored in self.chains), *self.stand_ins]

    def of(self, chains: Sequence[ScoredChain]) -> "TuningSet":
        return TuningSet(self.role, chains, self.stand_ins, self.can_be_sure, self.may_loosen)

    def peaks(self, scores: Sequence[Score]) -> dict[str, int]:
        peaks = {"": max([max(score.peak, score.prompt_peak) for score in scores], default=0)}
        for scored, score in zip(self.chains, scores, strict=True):
            peaks[scored.chain.agent] = max(peaks.get(scored.chain.agent, 0), score.peak)
        return peaks

    def is_worse(self, scores: Sequence[Score]) -> bool:
        """Tell whether settings would do harm that today's do not.

        Where there is room to spare, they may not keep less. Where calls still do not fit, neither
        their number nor the peak may go up.
        """
        if self.has_room_to_spare and self._keeps_less(scores):
            return True
        failing = {
            c.chain.agent for c, score in zip(self.chains, scores, strict=True) if score.misfits
        }
        if not failing:
            return False
        peaks = self.peaks(scores)
        is_higher = any(peaks[agent] > self.peaks_now[agent] for agent in ("", *failing))
        return is_higher or sum(score.misfits for score in scores) > self.misfits_now

    def _keeps_less(self, scores: Sequence[Score]) -> bool:
        return any(
            sum(map(kept, scores)) < sum(map(kept, self.now))
            for kept in (attrgetter("verbatim"), attrgetter("look_backs"))
        )


class Trial:
    """One candidate for the settings, with its scores summed over a set of chains.

    `safety` and `fit` are sort keys, in which lower is better.
    """

    def __init__(self, settings: Settings, tuning_set: TuningSet) -> None:
        self.settings, self.tuning_set = settings, tuning_set
        scores = [chain(settings) for chain in tuning_set.chains]
        *counts, windows, _, _, costs = zip(*scores, strict=True)
        crashes, misfits, at_risk, extra, verbatim, summaries, cuts, kept = map(sum, counts)
        self.look_backs: int = kept if tuning_set.look_backs else 0
        self.misfits: int = misfits
        self.summaries: int = summaries
        self.cut_prompts: int = cuts
        self.verbatim: int = verbatim // max(1, tuning_set.calls)
        self.window_needed: int = max(windows)
        self.cost = total_cost(costs)
        # Where much does not fit in any case, what is left to gain is a smaller window needed.
        shortfall = self.window_needed if misfits > _HOPELESS_SHARE * tuning_set.calls else 0
        # The margin is worth a summarizer call on most turns only if it settles the verdict.
        close = at_risk - misfits if tuning_set.can_be_sure else 0
        self.is_worse = tuning_set.is_worse(scores)
        self.safety = (self.is_worse, crashes, misfits, close > 0)
        self.fit = (*self.safety, extra, close, shortfall)
        self.extra_summaries: int = extra
        self.changes = sum(
            getattr(settings, field.name) != getattr(tuning_set.settings, field.name)
            for field in fields(Settings)
        )
        self._longer_misfits = self._longer_chains_seen = 0

    def longer_misfits(self, enough: int = _UNBOUNDED) -> int:
        """Count the calls that fail on the longer run. The count stops once it is over `enough`."""
        longer = self.tuning_set.longer
        while self._longer_misfits <= enough and self._longer_chains_seen < len(longer):
            self._longer_misfits += longer[self._longer_chains_seen](self.settings)
            self._longer_chains_seen += 1
        return self._longer_misfits
