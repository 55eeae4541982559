"""Searches one role's settings by trying every round value of one setting at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from summarizer.advice.crash import CrashRisk
from summarizer.advice.trials import Trial, TuningSet
from summarizer.chains.assumptions import BYTES_PER_TOKEN
from summarizer.limits import KB
from summarizer.pentagi.settings import (
    DEFAULT_PRESET,
    Settings,
    variables_of,
    with_value,
)

MOST_TRIALS = 600
NEAR_BEST = 0.9
_NEAR_MOST = 0.97  # of the look-backs
_CLOSE = 1.25  # a pick may be this much worse in other ways, to cut fewer prompts
_SIZES = (8, 16, 24, 28, 32, 40, 48, 56, 64, 80, 96, 128, 160, 192, 256, 320, 384, 512)
_CHOICES: dict[str, Sequence[int]] = {
    "last_sec_bytes": [size * KB for size in (4, 12, 20, 36, *_SIZES, 768, 1024)],
    "keep_qa_sections": (1, 2, 3, 4, 5, 6, 8, 10, 15, 20),
    "max_bp_bytes": [size * KB for size in (2, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256)],
    "max_qa_bytes": [size * KB for size in _SIZES],
    "max_qa_sections": (1, 2, 3, 5, 7, 10, 20, 50),
    "sum_human_in_qa": (False, True),
}
_LIMITS = _CHOICES.keys() - {"sum_human_in_qa"}

Merit = Callable[[Trial], tuple[float, ...]]  # lower is better


class Picks(NamedTuple):
    """The best trials of a search, each by another standard."""

    recommended: Trial
    most_history: Trial
    cheapest: Trial
    frontier: list[Trial]
    smallest: Trial  # by the window that it needs
    current: Trial

    @property
    def offered(self) -> tuple[Trial, ...]:
        return self.recommended, self.most_history, self.cheapest


class Search:
    def __init__(self, tuning_set: TuningSet, tick: Callable[[], None]) -> None:
        self.tuning_set, self.tick = tuning_set, tick
        scenario = tuning_set.chains[0].scenario
        self.risk = CrashRisk.of(scenario)
        self.variables = [v for v in variables_of(tuning_set.role) if v.setting.field in _CHOICES]
        self.current = Trial(tuning_set.settings, tuning_set)
        self.untuned = Trial(self._crash_proof(tuning_set.settings), tuning_set)
        self.allowed = self._allowed(tuning_set.settings)
        self.trials: dict[Settings, Trial] = {}

    def run(self, alone: bool) -> Picks:
        """Find the recommended settings and, unless it runs `alone`, the other picks too."""

        def history(trial: Trial) -> tuple[float, ...]:
            return -trial.look_backs, -trial.verbatim, trial.summaries, trial.changes

        for start in self._starts():
            self._descend(self._try(start), history)
        if all(trial.safety > self.untuned.safety for trial in self.trials.values()):
            self.trials[self.untuned.settings] = self.untuned  # out of range, and yet the best
        richest = _best(self.trials.values(), history)

        def economy(trial: Trial) -> tuple[float, ...]:
            is_far = trial.verbatim < NEAR_BEST * richest.verbatim
            is_far = is_far or trial.look_backs < _NEAR_MOST * richest.look_backs
            return is_far, trial.cut_prompts, trial.summaries, trial.changes, -trial.verbatim

        self._descend(_best(self.trials.values(), economy), economy)
        recommended = self._with_fewer_cuts(_best(self.trials.values(), economy))
        most_history = recommended if alone else self._most_history(history)
        cheapest = recommended if alone else self._cheapest(recommended)
        smallest = min(self.trials.values(), key=lambda trial: trial.window_needed)
        frontier = self._frontier(recommended)
        return Picks(recommended, most_history, cheapest, frontier, smallest, self.current)

    def _with_fewer_cuts(self, pick: Trial) -> Trial:
        """Return the trial with the fewest cut prompts, among those that are otherwise near the
        pick.
        """
        most_extra = pick.extra_summaries * _CLOSE + 2 * pick.cut_prompts
        most_misfits = int(pick.longer_misfits() * _CLOSE)

        def beats(trial: Trial, best: Trial) -> bool:
            return (
                (trial.cut_prompts, -trial.verbatim) < (best.cut_prompts, -best.verbatim)
                and trial.cut_prompts < pick.cut_prompts
                and trial.safety <= pick.safety
                and trial.extra_summaries <= most_extra
                and trial.verbatim * _CLOSE >= pick.verbatim
                and trial.look_backs >= _NEAR_MOST * pick.look_backs
                and trial.longer_misfits(most_misfits) <= most_misfits
            )

        by_cuts = sorted(
            self.trials.values(), key=lambda trial: (trial.cut_prompts, -trial.verbatim)
        )
        start = next((trial for trial in by_cuts if beats(trial, pick)), pick)
        return self._walk(start, beats) if pick.cut_prompts else pick

    def _most_history(self, history: Merit) -> Trial:
        def beats(trial: Trial, best: Trial) -> bool:
            return (trial.fit, history(trial)) < (best.fit, history(best))

        start = min(self.trials.values(), key=lambda trial: (trial.fit, history(trial)))
        return self._walk(start, beats)

    def _cheapest(self, recommended: Trial) -> Trial:
        """Return the cheapest trial that fits as well as the recommended one, on the longer run
        too.
        """
        floor = min(recommended.verbatim, self.current.verbatim / 2)

        def beats(trial: Trial, best: Trial) -> bool:
            return (
                trial.cost.order < best.cost.order
                and trial.verbatim >= floor
                and trial.safety <= recommended.safety
                and trial.longer_misfits(recommended.longer_misfits())
                <= recommended.longer_misfits()
            )

        by_cost = sorted(self.trials.values(), key=lambda trial: trial.cost.order)
        start = next((trial for trial in by_cost if beats(trial, recommended)), recommended)
        return self._walk(start, beats)

    def _frontier(self, recommended: Trial) -> list[Trial]:
        """List the trials that fit as well, and that none beats on both cost and history kept."""
        frontier: list[Trial] = []
        for trial in sorted(self.trials.values(), key=lambda t: (t.cost.order, -t.verbatim)):
            is_richer = not frontier or trial.verbatim > frontier[-1].verbatim
            if trial.safety <= recommended.safety and is_richer:
                frontier.append(trial)
        return frontier

    def _starts(self) -> list[Settings]:
        """List the settings to start from.

        The limits work together, so one start alone gets stuck.
        """
        plan, serving, _ = self.tuning_set.chains[0].setup
        room = (serving.room or 0) * BYTES_PER_TOKEN - plan.tool_bytes

        def sized(keep: int, section: float, chain: float) -> Settings:
            return replace(
                self.allowed,
                keep_qa_sections=keep,
                max_qa_sections=max(keep, self.allowed.max_qa_sections),
                last_sec_bytes=_rounded("last_sec_bytes", room * section),
                max_qa_bytes=_rounded("max_qa_bytes", room * chain),
            )

        return [self.allowed, sized(1, 0.5, 0.3), sized(6, 0.3, 0.6)]

    def _allowed(self, settings: Settings) -> Settings:
        settings = replace(settings, preserve_last=True, use_qa=True)
        for variable in self.variables:
            field = variable.setting.field
            if not variable.in_range(getattr(settings, field)):
                settings = with_value(settings, field, _rounded(field, getattr(settings, field)))
        return settings

    def _crash_proof(self, settings: Settings) -> Settings:
        return self.risk.avoided_by(settings, may_loosen=self.tuning_set.may_loosen)

    def _try(self, settings: Settings) -> Trial:
        if not self.tuning_set.may_loosen:
            settings = _at_most(settings, self.tuning_set.settings)
        settings = self._crash_proof(settings)
        if settings not in self.trials:
            self.tick()
            self.trials[settings] = Trial(settings, self.tuning_set)
        return self.trials[settings]

    def _descend(self, start: Trial, merit: Merit) -> Trial:
        return self._walk(start, lambda trial, best: _outranks(trial, best, merit))

    def _walk(self, best: Trial, beats: Callable[[Trial, Trial], bool]) -> Trial:
        """Try every value of one setting at a time, until a whole round finds nothing that `beats`
        it.
        """
        budget = len(self.trials) + MOST_TRIALS // 6
        before = None
        while best is not before and len(self.trials) < budget:
            before = best
            for variable in self.variables:
                field = variable.setting.field
                own = getattr(self.allowed, field)
                for value in sorted({*_CHOICES[field], own, DEFAULT_PRESET[variable]}):
                    trial = self._try(_coherent(with_value(best.settings, field, value), field))
                    if beats(trial, best):
                        best = trial
        return best


def _at_most(settings: Settings, ceiling: Settings) -> Settings:
    lowest = {name: min(getattr(settings, name), getattr(ceiling, name)) for name in _LIMITS}
    # Requests that are kept word for word take more room than their summary.
    return replace(
        settings, **lowest, sum_human_in_qa=settings.sum_human_in_qa or ceiling.sum_human_in_qa
    )


def _coherent(settings: Settings, changed: str) -> Settings:
    """Keep MAX_QA_SECTIONS at or above KEEP_QA_SECTIONS, since a merge spares recent sections."""
    if settings.max_qa_sections >= settings.keep_qa_sections:
        return settings
    if changed == "max_qa_sections":
        return replace(settings, keep_qa_sections=settings.max_qa_sections)
    return replace(settings, max_qa_sections=settings.keep_qa_sections)


def _outranks(trial: Trial, best: Trial, merit: Merit) -> bool:
    """Compare two trials by their fit, then on the longer run, and only then by their merit."""
    if trial.fit != best.fit:
        return trial.fit < best.fit
    has_more_merit = merit(trial) < merit(best)
    most = (
        best.longer_misfits() if has_more_merit else best.longer_misfits() - 1
    )  # the failures that still win
    return most >= 0 and trial.longer_misfits(most) <= most


def _best(trials: Iterable[Trial], merit: Merit) -> Trial:
    best, *others = sorted(trials, key=lambda trial: (trial.fit, merit(trial)))
    for trial in others:
        if _outranks(trial, best, merit):
            best = trial
    return best


def _rounded(field: str, value: float) -> int:
    return min(_CHOICES[field], key=lambda choice: abs(choice - value))
