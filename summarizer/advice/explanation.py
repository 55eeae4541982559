"""The picks in words, against the settings that the search began with."""

from collections.abc import Sequence
from dataclasses import replace

from summarizer import units
from summarizer.advice.crash import crash_proof
from summarizer.advice.max_tokens import long_answers, servings_by_slot, uncut
from summarizer.advice.recommendation import Outcome
from summarizer.advice.search import NEAR_BEST, Picks
from summarizer.advice.trials import Trial
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.findings import find
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi import releases

SHORT_ANSWERS = (
    "Some max_tokens stays under the answer reserve or the longest answer seen, since raising it "
    "would make more calls fail. Long answers may be cut short."
)


def safety_note(trials: Sequence[Trial], found: list[Picks]) -> str:
    both = list(zip(trials, found, strict=True))
    riskier = sum(trial.strain() - its.recommended.strain() for trial, its in both)
    if riskier > 0:
        calls = units.counted(riskier, "more call")
        return f"Less safe than the recommended pick: {calls} would not fit on a longer run."
    if any(_pays_for_safety(trial, its.most_history) for trial, its in both):
        return "Beside “Most history” it gives up history, for safety on longer runs."
    return ""


def _pays_for_safety(pick: Trial, richest: Trial) -> bool:
    return pick.verbatim < NEAR_BEST * richest.verbatim and pick.strain() < richest.strain()


def with_cost_notes(picks: list[Outcome], current: Outcome) -> list[Outcome]:
    notes = [[_cache_note(pick, current), pick.note] for pick in picks]
    recommended, _, cheapest = picks
    if cheapest.verbatim * 2 < current.verbatim:
        notes[2].insert(0, "Nothing that fits as well keeps half as much word for word as now.")
    elif cheapest.cost.order > recommended.cost.order:
        notes[2].insert(0, "The recommended pick costs less, but keeps under half as much as now.")
    return [replace(p, note=" ".join(filter(None, n))) for p, n in zip(picks, notes, strict=True)]


def _cache_note(pick: Outcome, current: Outcome) -> str:
    """Where less than half of a saving is left without the cache."""
    after, before = pick.cost_without_hits, current.cost_without_hits
    if not (after and before and after.dollars and before.dollars and current.cost.dollars):
        return ""
    saving = 1 - (pick.cost.dollars or 0) / current.cost.dollars
    if saving <= 0 or 1 - after.dollars / before.dollars >= saving / 2:
        return ""
    return (
        f"Its saving depends on the cache: with no hits, the change is {after.change_from(before)}."
    )


def changed_max_tokens(pick: Outcome, now: Analysis) -> dict[str, tuple[int | None, int]]:
    """By slot: what is sent now, and what the pick sends."""
    servings = servings_by_slot(now) if pick.max_tokens else {}
    both = {slot: (servings[slot].max_tokens, after) for slot, after in pick.max_tokens.items()}
    return {slot: values for slot, values in both.items() if values[0] != values[1]}


def changes(pick: Outcome, current: Outcome, now: Analysis) -> str:
    settings, slots = pick.preset.changes_from(current.preset), changed_max_tokens(pick, now)
    if not settings and not slots:
        return "Keep your settings: nothing that the search tried is better on these chains."
    if pick.misfits != current.misfits:
        fit = f"the calls that do not fit go from {current.misfits:,} to {pick.misfits:,}"
    elif now.unjudged:
        fit = "whether the calls fit is unknown"
    else:
        fit = "as many calls fit as now" if pick.misfits else "every call still fits"
    fit += ", and PentAGI no longer crashes" if current.crashes and not pick.crashes else ""
    if not settings:
        where = units.counted(len(slots), "slot")
        return f"Keep your settings, and change max_tokens in {where}: {fit}."
    changed = units.counted(len(settings), "setting") + (" and max_tokens" if slots else "")
    said = (
        f"With {changed} changed, {fit}. The agent sees about {units.size(pick.verbatim)} word "
        f"for word instead of {units.size(current.verbatim)}, with "
        f"{units.counted(pick.summaries, 'summarizer call')} instead of {current.summaries:,}. "
        f"It costs about {pick.cost} instead of {current.cost} "
        f"({pick.cost.change_from(current.cost)})."
    )
    if pick.cut_prompts > current.cut_prompts:
        said += (
            f" Summaries that miss text go from {current.cut_prompts:,} to {pick.cut_prompts:,}."
        )
    return said


def crash_note(scenario: Scenario) -> str:
    lowered = [each.name for each in crash_proof(scenario).changes_from(scenario.preset)]
    if not lowered:
        return ""
    said = f"{units.listed(lowered)} is 1, since more can crash {releases.CRASHING.label}."
    return said if scenario.pentagi else f"{said} Name a later release to keep more."


def too_small_for_answers(now: Analysis, pick: Outcome) -> str:
    """Where cutting an answer that was seen would leave fewer calls at risk."""

    def failing(max_tokens: dict[str, int]) -> dict[str, int]:
        found = dict.fromkeys(long, 0)
        for each in under(max_tokens).series:
            if (serving := each.requests.serving).slot in long:
                found[serving.slot] += len(replace(each.requests, serving=uncut(serving)).at_risk)
        return found

    def under(max_tokens: dict[str, int]) -> Analysis:
        return now.under(replace(pick, max_tokens=max_tokens).applied_to(now.scenario))

    servings, long = servings_by_slot(now), long_answers(now)
    if not long or not any((whole := failing(pick.max_tokens)).values()):
        return ""
    cut = failing(pick.max_tokens | {slot: max(1, servings[slot].reserve) for slot in long})
    if not (cramped := [slot for slot in long if cut[slot] < whole[slot]]):
        return ""
    picked = under(pick.max_tokens)
    window = max(
        picked.window_needed or 0, *(each.requests.window_needed for each in picked.series)
    )
    whose = units.listed([f"the {slot}'s, of up to {long[slot]:,} tokens" for slot in cramped])
    return (
        f"The window is too small for an answer that was seen: {whose}. "
        f"A window of {window:,} tokens would do."
    )


def why_nothing_fits(picked: Analysis) -> str:
    if not picked.misfits:
        return ""
    said = (
        f"No settings make every call fit {picked.target}: "
        f"{units.counted(picked.misfits, 'call')} still would not."
    )
    for finding, *_ in find(picked):
        if finding.severity == "error":
            result, call = finding.result, finding.call
            place = f" In {picked.name_of(result)}, at {result.call_name(call)}:" if result else ""
            return f"{said}{place} {finding.facts}"
    return said


def windows_needed(current: Outcome, pick: Outcome, smallest: Outcome) -> str:
    said = (
        f"Window needed: about {current.window_needed:,} tokens now, "
        f"and {pick.window_needed:,} with the recommended pick."
    )
    if pick.misfits and (smallest.window_needed or 0) < (pick.window_needed or 0):
        said += f" The leanest settings tried need {smallest.window_needed:,}."
    return said
