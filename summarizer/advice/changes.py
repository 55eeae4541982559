"""The one table of changes: how the judged deployment differs from the installation, and why."""

from typing import NamedTuple

from summarizer import units
from summarizer.advice.crash import crash_proof
from summarizer.analysis.analysis import Analysis
from summarizer.deployment.differences import Difference, changes_of, diff
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import agent_title
from summarizer.pentagi import releases
from summarizer.pentagi.settings import BY_NAME

_ROOM = "Leaves room for a longer run."


class ChangeRow(NamedTuple):
    name: str
    before: str
    after: str
    reason: str = ""


def change_rows(before: Analysis, after: Analysis) -> list[ChangeRow]:
    old, new = before.scenario.deployment, after.scenario.deployment
    return [
        ChangeRow(row.label, row.before, row.after, _why(row, before, after))
        for row in diff(old, new)
    ]


def _why(row: Difference, before: Analysis, after: Analysis) -> str:
    """Explain a setting or a max_tokens. A model or a window is the operator's own choice."""
    if row.kind != "max_tokens" and row.kind not in BY_NAME:
        is_chosen = any(change.kind == row.kind for change in after.scenario.changes)
        return "You chose it." if is_chosen else "It comes with the model or the window."
    old, new = before.scenario.deployment, after.scenario.deployment
    undoing = [back for back in diff(new, old) if (back.kind, back.slots) == (row.kind, row.slots)]
    without = after.under(after.scenario.with_changes(changes_of(undoing)))
    reason = _loss_without(after, without)
    reason = reason or _gain_alone(before, before.scenario.with_changes(row.changes))
    if row.kind == "max_tokens":
        was, now = (side.max_tokens_of(row.slots[0]) or 0 for side in (old, new))
        if was == now:
            return "Yours is not known, so it is set to the value that was judged."
        return reason or (_ROOM if now < was else "Leaves room for the longest answer.")
    variable = BY_NAME[row.kind]
    is_lowered = new.settings[variable] < old.settings[variable]
    may_crash = variable in crash_proof(without.scenario).changes_from(without.scenario.preset)
    if is_lowered and may_crash:
        return f"More can crash PentAGI {releases.CRASHING.label}."
    return reason or (_ROOM if is_lowered else variable.setting.help)


def _loss_without(whole: Analysis, without: Analysis) -> str:
    """Name the gravest thing that undoing this one change would bring."""
    if (count := without.misfits - whole.misfits) > 0:
        return f"Without it, {units.counted(count, 'call')} would not fit."
    if (count := without.close_calls - whole.close_calls) > 0 and without.misfits == whole.misfits:
        return f"Without it, {units.counted(count, 'call')} would be too close to the limit."
    if (count := whole.look_backs.kept - without.look_backs.kept) > 0:
        return f"Keeps {units.counted(count, 'more look-back')}."
    if (size := whole.verbatim - without.verbatim) >= 100:
        return f"Keeps {units.size(size)} more word for word."
    if (count := without.summaries - whole.summaries) > 0:
        return f"Saves {units.counted(count, 'summarizer call')}."
    if (count := without.cut_prompts - whole.cut_prompts) > 0:
        return f"Spares {units.counted(count, 'summarizer prompt')} the loss of its middle."
    return ""


def _gain_alone(before: Analysis, alone: Scenario) -> str:
    """Say what a change does by itself, for one that another change would stand in for."""
    after = before.under(alone)
    if (count := before.misfits - after.misfits) > 0:
        return f"By itself, it makes {units.counted(count, 'more call')} fit."
    falls = {
        agent: its.peak_tokens - after.by_sender[agent].peak_tokens
        for agent, its in before.by_sender.items()
        if its.chains and agent in after.by_sender
    }
    agent = max(falls, key=falls.__getitem__, default="")
    if falls.get(agent, 0) < 100:
        return ""
    whose = agent_title(agent).lower()
    return f"Lowers the {whose}'s peak by about {round(falls[agent], -2):,} tokens."
