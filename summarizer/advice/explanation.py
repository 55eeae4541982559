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
from summarizer.analysis.headline import headline, misfit_counts
from summarizer.analysis.verdict import Verdict
from summarizer.deployment.differences import diff
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.servers import past_trained_length
from summarizer.pentagi import releases
from summarizer.pentagi.settings import Preset

_NOTICEABLY_MORE = 1.05

SHORT_ANSWERS = (
    "Some max_tokens stays under the answer reserve or the longest answer seen, since raising it "
    "would make more calls fail. Long answers may be cut short."
)


def safety_note(trials: Sequence[Trial], found: list[Picks]) -> str:
    both = list(zip(trials, found, strict=True))
    riskier = sum(trial.longer_misfits() - its.recommended.longer_misfits() for trial, its in both)
    if riskier > 0:
        calls = units.counted(riskier, "more call")
        return f"Less safe than the recommended pick: {calls} would not fit on a longer run."
    if any(_pays_for_safety(trial, its.most_history) for trial, its in both):
        return "Beside “Most history” it gives up history, for safety on longer runs."
    return ""


def _pays_for_safety(pick: Trial, richest: Trial) -> bool:
    return (
        pick.verbatim < NEAR_BEST * richest.verbatim
        and pick.longer_misfits() < richest.longer_misfits()
    )


def with_cost_notes(picks: list[Outcome], current: Outcome) -> list[Outcome]:
    notes = [[pick.note] for pick in picks]
    recommended, _, cheapest = picks
    if cheapest.verbatim * 2 < current.verbatim:
        notes[2].insert(0, "Nothing that fits as well keeps half as much word for word as now.")
    elif cheapest.cost.order > recommended.cost.order:
        notes[2].insert(0, "The recommended pick costs less, but keeps under half as much as now.")
    return [replace(p, note=" ".join(filter(None, n))) for p, n in zip(picks, notes, strict=True)]


def gist(after: Analysis, before: Analysis) -> str:
    """Say what the agents keep, and what that costs. Equal figures are said once."""
    kept = f"{units.size(after.verbatim)} of history word for word"
    if units.size(after.verbatim) != units.size(before.verbatim):
        kept += f" (now {units.size(before.verbatim)})"
    if after.look_backs.total:
        kept += f" and {after.look_backs} look-backs"
        if after.look_backs != before.look_backs:
            kept += f" (now {before.look_backs.kept:,})"
    made = units.counted(after.summaries, "summarizer call")
    if after.summaries != before.summaries:
        made += f" (now {before.summaries:,})"
    said = [f"The agents keep {kept}, with {made}.", _more_cuts(after, before)]
    if change := _cost_change(after, before):
        said.append(f"It costs about {after.total_cost} instead of {before.total_cost} ({change}).")
    return " ".join(filter(None, said))


def _more_cuts(after: Analysis, before: Analysis) -> str:
    if after.cut_prompts <= before.cut_prompts:
        return ""
    return (
        f"The summaries that miss text rise from {before.cut_prompts:,} to {after.cut_prompts:,}, "
        "because PentAGI cuts the middle out of a long prompt."
    )


def _cost_change(after: Analysis, before: Analysis) -> str:
    """Spell the change of the whole cost, which is the one figure that every page gives for it."""
    new, old = after.total_cost, before.total_cost
    is_slight = not old.dollars and abs(new.tokens - old.tokens) < old.tokens / 200
    is_comparable = (new.dollars is None) == (old.dollars is None)
    return new.change_from(old) if is_comparable and not is_slight and str(new) != str(old) else ""


def gain(after: Analysis, before: Analysis) -> str:
    """Say what there is to gain for a run that fits already."""
    windows = ((s.requests.peak, s.requests.serving.model.window) for s in before.series)
    used = max((peak / window for peak, window in windows if window), default=0)
    lead = f"Your largest prompt takes {units.percent(used)} of the whole window."
    gains, change = [], _cost_change(after, before)
    if after.look_backs.kept > before.look_backs.kept:
        gains.append(f"keep {after.look_backs} look-backs in place of {before.look_backs.kept:,}")
    elif after.verbatim > _NOTICEABLY_MORE * before.verbatim:
        sizes = units.size(after.verbatim), units.size(before.verbatim)
        gains.append("keep {} of history word for word in place of {}".format(*sizes))
    if after.summaries < before.summaries and not gains:
        gains.append(f"make {after.summaries:,} summaries in place of {before.summaries:,}")
    is_cheaper = change.startswith("−")
    if not (gains or is_cheaper):
        if diff(before.scenario.deployment, after.scenario.deployment):
            return f"{lead} These settings keep no more, but they are safer for a longer run."
        return f"{lead} No safe settings keep more or cost less, so there is nothing to gain."
    if change:
        gains.append(f"cost {change[1:]} {'less' if is_cheaper else 'more'}")
    return f"{lead} These settings {', and '.join(gains)}."


def crash_note(scenario: Scenario, picked: Preset) -> str:
    """Name the settings that had to change so that PentAGI v2.0 does not crash."""
    unsafe = crash_proof(scenario).changes_from(scenario.preset)
    roles = {variable.role for variable in unsafe}
    names = [
        variable.name
        for variable in picked.changes_from(scenario.preset)
        if variable.role in roles and variable.setting.field in ("keep_qa_sections", "max_qa_bytes")
    ]
    if not names:
        return ""
    said = (
        f"Your present values can crash {releases.CRASHING.label}, and the new "
        f"{units.listed(names)} rule that out for any chain that fits."
    )
    return said if scenario.release.is_stated else f"{said} A later release has no such crash."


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
        if caveat := past_a_trained_length(picked, would_do):
            said += f" {caveat}"
    if picked.misfits:
        said += f" Even with the best settings, {misfit_counts(picked)}."
    cause = _cause(picked)
    return f"{said} The gravest cause is this. {cause}" if cause else said


def past_a_trained_length(analysis: Analysis, window: int) -> str:
    """Say why a server's flag alone does not give these models that window. Blank if it does."""
    servings = (series.requests.serving for series in analysis.series)
    caveats = (past_trained_length(s.server, s.model.trained_length, window) for s in servings)
    return next(filter(None, caveats), "")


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
