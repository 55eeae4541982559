"""One role's settings, scored on its chains and on longer runs of them."""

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
    """Of one chain."""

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
        total_cost([each.cost() for each in result.traffic]),
    )


def _strain(result: ChainResult) -> int:
    """The calls that fail. A crash ends them all."""
    if result.crashes:
        return len(result.calls)
    prompts = result.prompts.misfits if result.may_overflow_summarizer else ()
    return len(result.calls.misfits) + len(prompts)


class Subject(ChainScores[Score]):
    """A chain that settings are tried on."""

    score = staticmethod(_score)

    @cached_property
    def longer(self) -> "Strained":
        scenario = with_longer_summaries(self.scenario)
        return Strained(self.flow, lengthened(self.chain), scenario, self.shared)


class Strained(ChainScores[int]):
    """A longer run, on which only the failures count."""

    score = staticmethod(_strain)


class Bench:
    """Some of one role's chains, and how they do at the current settings."""

    def __init__(
        self,
        role: Role,
        subjects: Sequence[Subject],
        stand_ins: Sequence[Strained],
        can_be_sure: bool,
        may_loosen: bool = True,
    ) -> None:
        """`can_be_sure` is false when a single exchange is too close to tell in any case.

        Without `may_loosen`, no setting may be higher than it is now.
        """
        self.may_loosen = may_loosen
        self.role, self.subjects = role, subjects
        self.stand_ins, self.can_be_sure = stand_ins, can_be_sure
        self.calls = sum(len(each.chain.history.calls) for each in self.subjects)
        look_backs = sum(each.chain.look_backs for each in self.subjects)
        self.look_backs = look_backs if look_backs >= ENOUGH_LOOK_BACKS else 0  # to rank by
        self.settings = effective(subjects[0].scenario.preset.of(role))
        self.now = [chain(self.settings) for chain in self.subjects]
        self.misfits_now = sum(each.misfits for each in self.now)
        self.peaks_now = self.peaks(self.now)
        self.has_room_to_spare = may_loosen and all(
            not score.at_risk and score.peak <= _AMPLE * (subject.setup.serving.room or 0)
            for subject, score in zip(subjects, self.now, strict=True)
        )

    @cached_property
    def longer(self) -> list[Strained]:
        return [*(each.longer for each in self.subjects), *self.stand_ins]

    def of(self, subjects: Sequence[Subject]) -> "Bench":
        return Bench(self.role, subjects, self.stand_ins, self.can_be_sure, self.may_loosen)

    def peaks(self, scores: Sequence[Score]) -> dict[str, int]:
        peaks = {"": max([max(each.peak, each.prompt_peak) for each in scores], default=0)}
        for subject, score in zip(self.subjects, scores, strict=True):
            peaks[subject.chain.agent] = max(peaks.get(subject.chain.agent, 0), score.peak)
        return peaks

    def is_worse(self, scores: Sequence[Score]) -> bool:
        """Tell whether settings would do harm that today's do not.

        Where there is room to spare, they may not keep less. Where calls still do not fit, neither
        their number nor the peak may go up.
        """
        if self.has_room_to_spare and self._keeps_less(scores):
            return True
        failing = {
            c.chain.agent for c, score in zip(self.subjects, scores, strict=True) if score.misfits
        }
        if not failing:
            return False
        peaks = self.peaks(scores)
        is_higher = any(peaks[agent] > self.peaks_now[agent] for agent in ("", *failing))
        return is_higher or sum(each.misfits for each in scores) > self.misfits_now

    def _keeps_less(self, scores: Sequence[Score]) -> bool:
        return any(
            sum(map(kept, scores)) < sum(map(kept, self.now))
            for kept in (attrgetter("verbatim"), attrgetter("look_backs"))
        )


class Trial:
    """Only the numbers are kept."""

    def __init__(self, settings: Settings, bench: Bench) -> None:
        self.settings, self.bench = settings, bench
        scores = [chain(settings) for chain in bench.subjects]
        *counts, windows, _, _, costs = zip(*scores, strict=True)
        crashes, misfits, at_risk, extra, verbatim, summaries, cuts, kept = map(sum, counts)
        self.look_backs: int = kept if bench.look_backs else 0
        self.misfits: int = misfits
        self.summaries: int = summaries
        self.cut_prompts: int = cuts
        self.verbatim: int = verbatim // max(1, bench.calls)
        self.window_needed: int = max(windows)
        self.cost = total_cost(costs)
        # Where much does not fit in any case, what is left to gain is a smaller window needed.
        shortfall = self.window_needed if misfits > _HOPELESS_SHARE * bench.calls else 0
        # The margin is worth a summarizer call on most turns only if it settles the verdict.
        close = at_risk - misfits if bench.can_be_sure else 0
        self.is_worse = bench.is_worse(scores)
        self.safety = (self.is_worse, crashes, misfits, close > 0)
        self.fit = (*self.safety, extra, close, shortfall)
        self.extra_summaries: int = extra
        self.changes = sum(
            getattr(settings, each.name) != getattr(bench.settings, each.name)
            for each in fields(Settings)
        )
        self._strain = self._strained = 0

    def strain(self, enough: int = _UNBOUNDED) -> int:
        """The calls that fail on longer runs. The count stops once it is over `enough`."""
        longer = self.bench.longer
        while self._strain <= enough and self._strained < len(longer):
            self._strain += longer[self._strained](self.settings)
            self._strained += 1
        return self._strain
