"""A coordinate search over one role's settings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from summarizer.analysis.longer_run import SUMMARY_GROWTH, harsher
from summarizer.analysis.measures import ChainResult, evaluate
from summarizer.analysis.scenario import Chain, Scenario
from summarizer.engine.replay import replay
from summarizer.limits import KB
from summarizer.settings import DEFAULT_PRESET, Role, Settings, effective, variables_of, with_value

MOST_TRIALS = 600
NEAR_BEST = 0.9
_SIZES = (8, 16, 24, 28, 32, 40, 48, 56, 64, 80, 96, 128, 160, 192, 256, 320, 384, 512)
_CHOICES: dict[str, Sequence[int]] = {
    "last_sec_bytes": [each * KB for each in (4, 12, 20, 36, *_SIZES, 768, 1024)],
    "keep_qa_sections": (1, 2, 3, 4, 5, 6, 8, 10, 15, 20),
    "max_bp_bytes": [each * KB for each in (2, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256)],
    "max_qa_bytes": [each * KB for each in _SIZES],
    "max_qa_sections": (1, 2, 3, 5, 7, 10, 20, 50),
    "sum_human_in_qa": (False, True),
}


class Trial:
    """One set of settings, replayed. Only the numbers are kept."""

    def __init__(self, settings: Settings, search: "Search") -> None:
        self.settings = settings
        self.search = search
        self.scenario = replace(
            search.scenario, preset=search.scenario.preset.with_role(search.role, settings)
        )
        result = evaluate(search.chains, self.scenario, replay)
        self.fit = (result.misfits, sum(each.extra_summaries for each in result.chains))
        self.misfits = result.misfits
        self.calls = result.calls
        self.verbatim = result.verbatim
        self.summaries = result.summaries
        self.cost = result.cost
        self.changes = sum(
            getattr(settings, field) != getattr(search.current, field) for field in _CHOICES
        )

    @cached_property
    def harsh_misfits(self) -> int:
        """Takes four times as long as the trial itself, so it waits until a comparison needs it."""
        misfits = 0
        for chain in self.search.harsher:
            setup = self.scenario.setup(chain)
            plan = replace(setup.plan, summary_bytes=int(setup.plan.summary_bytes * SUMMARY_GROWTH))
            misfits += len(ChainResult(chain, setup, replay(chain.history, plan)).misfits)
        return misfits


Score = Callable[[Trial], tuple[float, ...]]  # lower is better


class Picks(NamedTuple):
    recommended: Trial
    most_history: Trial
    cheapest: Trial
    frontier: list[Trial]


class Search:
    def __init__(
        self, role: Role, chains: list[Chain], scenario: Scenario, tick: Callable[[], None]
    ) -> None:
        self.role, self.chains, self.scenario, self.tick = role, chains, scenario, tick
        self.harsher = [harsher(chain) for chain in chains]
        self.current = effective(scenario.preset.of(role))
        self.variables = [each for each in variables_of(role) if each.setting.field in _CHOICES]
        self.allowed = self._allowed(self.current)
        self.trials: dict[Settings, Trial] = {}

    def run(self) -> Picks:
        def history(trial: Trial) -> tuple[float, ...]:
            return -trial.verbatim, trial.summaries, trial.changes

        for start in self._starts():
            self._descend(self._try(start), history)
        richest = _best(self.trials.values(), history)

        def economy(trial: Trial) -> tuple[float, ...]:
            is_far = trial.verbatim < NEAR_BEST * richest.verbatim
            return is_far, trial.summaries, trial.changes, -trial.verbatim

        self._descend(_best(self.trials.values(), economy), economy)
        richest = _best(self.trials.values(), history)
        recommended = _best(self.trials.values(), economy)
        most_history, cheapest = self._most_history(history), self._cheapest(recommended)
        return Picks(recommended, most_history, cheapest, self._frontier(recommended.misfits))

    def _most_history(self, history: Score) -> Trial:
        def beats(trial: Trial, best: Trial) -> bool:
            return (trial.fit, history(trial)) < (best.fit, history(best))

        start = min(self.trials.values(), key=lambda trial: (trial.fit, history(trial)))
        return self._walk(start, beats)

    def _cheapest(self, recommended: Trial) -> Trial:
        """Of those that fit as well, on the harsher copy too."""
        floor = min(recommended.verbatim, Trial(self.current, self).verbatim / 2)

        def beats(trial: Trial, best: Trial) -> bool:
            return (
                trial.cost.amount < best.cost.amount
                and trial.verbatim >= floor
                and trial.misfits <= recommended.misfits
                and trial.harsh_misfits <= recommended.harsh_misfits
            )

        by_cost = sorted(self.trials.values(), key=lambda trial: trial.cost.amount)
        start = next((trial for trial in by_cost if beats(trial, recommended)), recommended)
        return self._walk(start, beats)

    def _frontier(self, most_misfits: int) -> list[Trial]:
        """The trials that fit as well, and that no other beats on both cost and verbatim."""
        frontier: list[Trial] = []
        for trial in sorted(self.trials.values(), key=lambda t: (t.cost.amount, -t.verbatim)):
            is_richer = not frontier or trial.verbatim > frontier[-1].verbatim
            if trial.misfits <= most_misfits and is_richer:
                frontier.append(trial)
        return frontier

    def _starts(self) -> list[Settings]:
        """The limits work together, so one start alone gets stuck near where it began."""
        setup = self.scenario.setup(self.chains[0])
        room = ((setup.model.window or 0) - setup.reserve_tokens) * setup.bytes_per_token
        room -= setup.plan.tool_bytes

        def sized(keep: int, share: float) -> Settings:
            return replace(
                self.allowed,
                keep_qa_sections=keep,
                last_sec_bytes=_rounded("last_sec_bytes", room * share),
                max_qa_bytes=_rounded("max_qa_bytes", room * 0.6),
            )

        return [self.allowed, sized(1, 0.5), sized(6, 0.3)]

    def _allowed(self, settings: Settings) -> Settings:
        settings = replace(settings, preserve_last=True, use_qa=True)
        for variable in self.variables:
            field = variable.setting.field
            if not variable.in_range(getattr(settings, field)):
                settings = with_value(settings, field, _rounded(field, getattr(settings, field)))
        return settings

    def _try(self, settings: Settings) -> Trial:
        if settings not in self.trials:
            self.tick()
            self.trials[settings] = Trial(settings, self)
        return self.trials[settings]

    def _descend(self, start: Trial, score: Score) -> Trial:
        return self._walk(start, lambda trial, best: _outranks(trial, best, score))

    def _walk(self, best: Trial, beats: Callable[[Trial, Trial], bool]) -> Trial:
        """Tries every value of one setting at a time, until a whole round brings nothing."""
        budget = len(self.trials) + MOST_TRIALS // 6
        before = None
        while best is not before and len(self.trials) < budget:
            before = best
            for variable in self.variables:
                field = variable.setting.field
                own = getattr(self.allowed, field)
                for value in sorted({*_CHOICES[field], own, DEFAULT_PRESET[variable]}):
                    trial = self._try(with_value(best.settings, field, value))
                    if beats(trial, best):
                        best = trial
        return best


def _outranks(trial: Trial, best: Trial, score: Score) -> bool:
    """By fit, then thrashing, then fit on the harsher copy, and only then by the score."""
    if trial.fit != best.fit:
        return trial.fit < best.fit
    if best.harsh_misfits == 0 and score(trial) >= score(best):
        return False
    return (trial.harsh_misfits, score(trial)) < (best.harsh_misfits, score(best))


def _best(trials: Iterable[Trial], score: Score) -> Trial:
    best, *others = sorted(trials, key=lambda trial: (trial.fit, score(trial)))
    for trial in others:
        if _outranks(trial, best, score):
            best = trial
    return best


def _rounded(field: str, value: float) -> int:
    return min(_CHOICES[field], key=lambda choice: abs(choice - value))
