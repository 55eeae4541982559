"""The picks in words, against the settings that the search began with."""

from collections.abc import Sequence
from dataclasses import replace

from summarizer import units
from summarizer.advice.crash import crash_proof
from summarizer.advice.max_tokens import long_answers, servings_by_slot
from summarizer.advice.recommendation import Outcome
from summarizer.advice.search import NEAR_BEST, Picks
from summarizer.advice.trials import Trial
from summarizer.analysis import happened
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.findings import find
from summarizer.analysis.headline import headline
from summarizer.analysis.verdict import Verdict
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.serving import cache_hits_of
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
    notes = [[pick.note] for pick in picks]
    recommended, _, cheapest = picks
    if cheapest.verbatim * 2 < current.verbatim:
        notes[2].insert(0, "Nothing that fits as well keeps half as much word for word as now.")
    elif cheapest.cost.order > recommended.cost.order:
        notes[2].insert(0, "The recommended pick costs less, but keeps under half as much as now.")
    return [replace(p, note=" ".join(filter(None, n))) for p, n in zip(picks, notes, strict=True)]


def gist(after: Analysis, before: Analysis) -> str:
    """What the agents keep, and what that costs. A difference that rounds to none is left out."""
    kept = f"{units.size(after.verbatim)} of history word for word"
    if units.size(after.verbatim) != units.size(before.verbatim):
        kept += f" (now {units.size(before.verbatim)})"
    if after.look_backs.total:
        kept += f" and {after.look_backs} look-backs"
        kept += f" (now {before.look_backs.kept:,})" * (after.look_backs != before.look_backs)
    made = units.counted(after.summaries, "summarizer call")
    made += f" (now {before.summaries:,})" * (after.summaries != before.summaries)
    return f"The agents keep {kept}, with {made}. {_cost_change(after, before)}".strip()


def _cost_change(after: Analysis, before: Analysis) -> str:
    """Where no bill tells how often the cache hits, a saving must not rest on it."""
    hits = (cache_hits_of(each.flow, each.setup.serving.model) for each in before.chains)
    is_assumed = None in hits and before.scenario.typed.cache_hits is None
    new, old, proviso = after.total_cost, before.total_cost, ""
    if is_assumed and new.order < old.order and old != before.cost_without_hits:
        new, old, proviso = after.cost_without_hits, before.cost_without_hits, " with no cache hits"
    is_slight = not old.dollars and abs(new.tokens - old.tokens) < old.tokens / 200
    if is_slight or str(new) == str(old):
        return ""
    return f"It costs about {new} instead of {old}{proviso} ({new.change_from(old)})."


def crash_note(scenario: Scenario) -> str:
    lowered = [each.name for each in crash_proof(scenario).changes_from(scenario.preset)]
    if not lowered:
        return ""
    said = f"{units.listed(lowered)} is 1, since more can crash {releases.CRASHING.label}."
    return said if scenario.release.is_stated else f"{said} Name a later release to keep more."


def overflow_note(now: Analysis) -> str:
    if not now.has_overflowed:
        return ""
    failures = (failed.failure for flow in now.flows for failed in flow.failed_calls)
    cause = next(filter(None, map(happened.likely_cause, failures)), "")
    return f"No limit is raised, since the server has refused a call. {cause}".strip()


def is_up_to_the_record(verdict: Verdict, picked: Analysis) -> bool:
    """Tell whether what keeps a pick from being green is a refusal, and not the window."""
    requests = picked.worst.requests
    refusals = requests.serving.refusals
    is_limited = refusals.input_limit or refusals.refused_tokens or requests.asking_too_much
    return verdict.cause == "record" or bool(is_limited)


def why_the_record_stands(verdict: Verdict, picked: Analysis) -> str:
    why = _cause(picked) or headline(verdict, picked)
    return f"No settings are sure to keep the server from refusing again. {why}"


def why_not_green(picked: Analysis, would_do: int | None) -> str:
    target = units.sentence(picked.target).removesuffix(".")
    said = f"No settings make every call fit {picked.target}."
    if would_do:
        verb = "are" if target.startswith("The default") or " and " in target else "is"
        said = f"{target} {verb} too small. A window of {units.window(would_do)} would do."
    return f"{said} {_cause(picked)}".strip()


def _cause(picked: Analysis) -> str:
    servings = servings_by_slot(picked)
    tightest = picked.worst.requests.serving
    if tokens := long_answers(picked).get(tightest.slot):
        whose = servings[tightest.slot].slot.replace("_", " ")
        return f"An answer that was seen, the {whose}'s, needs up to {tokens:,} tokens of it."
    for finding, *_ in find(picked):
        if finding.severity == "error":
            result, call = finding.result, finding.call
            place = f"In {picked.name_of(result)}, at {result.call_name(call)}: " if result else ""
            return place + finding.facts
    return ""
