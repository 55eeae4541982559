"""Searches both roles' settings, and explains the picks against the current ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count

from summarizer import units
from summarizer.analysis.cost import Cost
from summarizer.analysis.measures import evaluate
from summarizer.analysis.scenario import Chain, Scenario
from summarizer.analysis.search import MOST_TRIALS, NEAR_BEST, Picks, Search, Trial
from summarizer.engine.replay import replay
from summarizer.settings import ROLES, Preset, Role, Settings, effective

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

    searches = {role: Search(role, its, scenario, tick) for role, its in by_role.items() if its}
    found = {role: search.run() for role, search in searches.items()}
    picks = []
    for index, name in enumerate(("Recommended", "Most history", "Cheapest")):
        preset = _with(scenario.preset, {role: its[index].settings for role, its in found.items()})
        outcome = _outcome(chains, scenario, preset, name)
        picks.append(replace(outcome, note=_note(index, list(found.values()), outcome, current)))
    others = [
        _outcome(chains, scenario, picks[0].preset.with_role(role, trial.settings))
        for role, search in searches.items()
        for trial in _frontier(search, found[role].recommended)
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


def _with(preset: Preset, chosen: dict[Role, Settings]) -> Preset:
    for role, settings in chosen.items():
        if settings != effective(preset.of(role)):
            preset = preset.with_role(role, settings)
    return preset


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


def _frontier(search: Search, recommended: Trial) -> list[Trial]:
    """The trials that fit as well, and that no other beats on both cost and verbatim."""
    frontier: list[Trial] = []
    for trial in sorted(
        search.trials.values(), key=lambda each: (each.cost.amount, -each.verbatim)
    ):
        is_richer = not frontier or trial.verbatim > frontier[-1].verbatim
        if trial.misfits <= recommended.misfits and is_richer:
            frontier.append(trial)
    return frontier[:: max(1, len(frontier) // _POINTS_PER_ROLE)]


def _note(index: int, found: list[Picks], pick: Outcome, current: Outcome) -> str:
    notes = []
    riskier = sum(its[index].harsh_misfits - its.recommended.harsh_misfits for its in found)
    if riskier > 0:
        calls = units.counted(riskier, "more call")
        notes.append(f"Less safe than the recommended pick: {calls} overflow on a longer run.")
    elif any(_pays_for_safety(its[index], its.most_history) for its in found):
        notes.append("It gives up history that fits on this flow, for safety on longer runs.")
    if index == 2 and pick.verbatim * 2 < current.verbatim:
        notes.append("Nothing that fits as well keeps half of the current verbatim.")
    return " ".join(notes)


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
    return (
        f"With {units.counted(len(changes), 'setting')} changed, {fit}. The agent sees about "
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
