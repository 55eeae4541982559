"""Searches both roles' settings, and explains the picks against the current ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count, product

from summarizer import units
from summarizer.analysis.cost import Cost
from summarizer.analysis.measures import evaluate
from summarizer.analysis.scenario import Chain, Scenario
from summarizer.analysis.search import MOST_TRIALS, NEAR_BEST, Picks, Search, Trial
from summarizer.engine.replay import replay
from summarizer.settings import ROLES, Preset, effective

_POINTS_PER_ROLE = 10


@dataclass(frozen=True)
class Outcome:
    """A preset and how it does. These records are stored, so new fields need defaults."""

    values: dict[str, bool | int]
    misfits: int
    verbatim: int
    summaries: int
    cut_prompts: int
    cost: Cost
    name: str = ""
    note: str = ""

    @property
    def preset(self) -> Preset:
        return Preset.from_values(self.values)


@dataclass(frozen=True)
class Recommendation:
    calls: int
    current: Outcome
    picks: list[Outcome]  # recommended, most history, cheapest
    others: list[Outcome]
    explanation: str
    warning: str
    trials: int


def recommend(
    chains: Sequence[Chain],
    scenario: Scenario,
    progress: Callable[[float], None] = lambda _share: None,
) -> Recommendation:
    """`progress` is called before each trial, and may raise to stop the search."""
    now = evaluate(chains, scenario)
    current = _outcome(chains, scenario, scenario.preset, "Current")
    if now.least_headroom is None:
        reason = "with no window to fit" if now.calls else "with no model calls"
        explanation = f"Keep your settings: {reason}, there is nothing to search for."
        kept = replace(current, name="Recommended")
        return Recommendation(now.calls, current, [kept], [], explanation, "", 0)

    by_role = {role: [c for c in chains if c.role == role and c.history.calls] for role in ROLES}
    expected = MOST_TRIALS * sum(map(bool, by_role.values()))
    done = count()

    def tick() -> None:
        progress(min(0.99, next(done) / expected))

    found = [Search(role, its, scenario, tick).run() for role, its in by_role.items() if its]
    choices = {
        "Recommended": [each.recommended for each in found],
        "Most history": [each.most_history for each in found],
        "Cheapest": _cheapest(found, current.verbatim / 2),
    }
    picks = [
        replace(
            _outcome(chains, scenario, _with(scenario.preset, trials), name),
            note=_safety_note(trials, found),
        )
        for name, trials in choices.items()
    ]
    picks[2] = replace(picks[2], note=f"{_cost_note(picks, current)} {picks[2].note}".strip())
    others = [
        _outcome(chains, scenario, _with(picks[0].preset, [trial]))
        for each in found
        for trial in each.frontier[:: max(1, len(each.frontier) // _POINTS_PER_ROLE)]
    ]
    unavoidable = evaluate(chains, replace(scenario, preset=picks[0].preset)).unavoidable
    return Recommendation(
        calls=now.calls,
        current=current,
        picks=picks,
        others=[each for each in others if all(each.values != pick.values for pick in picks)],
        explanation=_explanation(picks[0], current),
        warning=_warning(unavoidable),
        trials=next(done),
    )


def _with(preset: Preset, trials: Sequence[Trial]) -> Preset:
    for trial in trials:
        if trial.settings != effective(preset.of(trial.search.role)):
            preset = preset.with_role(trial.search.role, trial.settings)
    return preset


def _cheapest(found: list[Picks], floor: float) -> Sequence[Trial]:
    """One trial for each role. The floor on verbatim holds for the flow as a whole."""

    def keeps_enough(trials: Sequence[Trial]) -> bool:
        return sum((trial.verbatim - floor) * trial.calls for trial in trials) >= 0

    safe = list(product(*((each.cheapest, each.recommended) for each in found)))
    fitting = product(*(each.frontier for each in found))
    allowed = [*filter(keeps_enough, safe)] or [*filter(keeps_enough, fitting)] or safe
    return min(allowed, key=lambda trials: sum(trial.cost.amount for trial in trials))


def _outcome(
    chains: Sequence[Chain], scenario: Scenario, preset: Preset, name: str = ""
) -> Outcome:
    result = evaluate(chains, replace(scenario, preset=preset), replay)
    return Outcome(
        preset.values(),
        result.misfits,
        result.verbatim,
        result.summaries,
        result.cut_prompts,
        result.cost,
        name,
    )


def _safety_note(trials: Sequence[Trial], found: list[Picks]) -> str:
    both = list(zip(trials, found, strict=True))
    riskier = sum(trial.harsh_misfits - its.recommended.harsh_misfits for trial, its in both)
    if riskier > 0:
        calls = units.counted(riskier, "more call")
        return f"Less safe than the recommended pick: {calls} would not fit on a longer run."
    if any(_pays_for_safety(trial, its.most_history) for trial, its in both):
        return "Beside “Most history” it gives up history, for safety on longer runs."
    return ""


def _cost_note(picks: list[Outcome], current: Outcome) -> str:
    recommended, _, cheapest = picks
    if cheapest.verbatim * 2 < current.verbatim:
        return "Nothing that fits as well keeps half of the current verbatim."
    if cheapest.cost.amount > recommended.cost.amount:
        return "The recommended pick costs less, but keeps under half of the current verbatim."
    return ""


def _pays_for_safety(pick: Trial, richest: Trial) -> bool:
    is_safer = pick.harsh_misfits < richest.harsh_misfits
    return is_safer and pick.verbatim < NEAR_BEST * richest.verbatim


def _explanation(pick: Outcome, current: Outcome) -> str:
    changes = pick.preset.changes_from(current.preset)
    if not changes:
        return "Keep your settings: nothing that the search tried is better on these chains."
    if pick.misfits == current.misfits:
        fit = "as many calls fit as now" if pick.misfits else "every call still fits"
    else:
        fit = f"the calls that do not fit go from {current.misfits:,} to {pick.misfits:,}"
    cuts = f", and cut prompts go from {current.cut_prompts:,} to {pick.cut_prompts:,}"
    return (
        f"With {units.counted(len(changes), 'setting')} changed, {fit}"
        f"{cuts if pick.cut_prompts > current.cut_prompts else ''}. The agent sees about "
        f"{units.size(pick.verbatim)} word for word instead of {units.size(current.verbatim)}, "
        f"with {units.counted(pick.summaries, 'summarizer call')} instead of {current.summaries:,} "
        f"and a change in cost of about {units.change(current.cost.amount, pick.cost.amount)}."
    )


def _warning(unavoidable: int) -> str:
    if not unavoidable:
        return ""
    return (
        f"No setting can fix this: {units.counted(unavoidable, 'call')} would not fit even with "
        "only the system prompt, schemas, request and newest turn."
    )
