"""The one table of changes: how the judged deployment differs from the installation, and why."""

from typing import NamedTuple

from summarizer import units
from summarizer.advice.crash import crash_proof
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.on_record import would_recur
from summarizer.deployment.changes import Change
from summarizer.deployment.differences import Difference, diff
from summarizer.pentagi import releases
from summarizer.pentagi.settings import BY_NAME

_ROOM = "Leaves room for a longer run."
_CHOSEN = "The model and the server"
_NEEDED = "What this run needs in order to fit"
_FOR_A_LONGER_RUN = "What this run fits without: room for a longer one, or more history"
_NOT_NEEDED = "The settings and max_tokens"


class ChangeRow(NamedTuple):
    name: str
    before: str
    after: str
    reason: str = ""
    group: str = ""  # the heading that it stands under


def change_rows(before: Analysis, after: Analysis) -> list[ChangeRow]:
    """List the differences: what was chosen, then what this run needs, and then the rest."""
    old, new = before.scenario.deployment, after.scenario.deployment
    rows = diff(old, new)
    tuning = [row for row in rows if row.kind == "max_tokens" or row.kind in BY_NAME]
    needed, with_only_those = _needed(tuning, before, after)
    rest = _FOR_A_LONGER_RUN if needed else _NOT_NEEDED
    table = [_row(row, _why_chosen(row, after), _CHOSEN) for row in rows if row not in tuning]
    for row in needed:
        table.append(_row(row, _why_needed(row, before, after, with_only_those), _NEEDED))
    others = (row for row in tuning if row not in needed)
    return table + [_row(row, _why_tuned(row, before, after), rest) for row in others]


def _row(row: Difference, reason: str, group: str) -> ChangeRow:
    return ChangeRow(row.label, row.before, row.after, reason, group)


def _needed(
    tuning: list[Difference], before: Analysis, after: Analysis
) -> tuple[list[Difference], Analysis]:
    """Find the fewest changes that fit as well as all do, by undoing each that can be spared."""

    def trouble(analysis: Analysis) -> tuple[int, int, int]:
        died = len(would_recur(analysis))
        return analysis.crashes + died, analysis.misfits, analysis.close_calls

    needed, least = [], after
    for row in reversed(tuning):  # max_tokens first, whose changes are the most work to make
        if trouble(without := _undone([row], before, least)) <= trouble(after):
            least = without
        else:
            needed.append(row)
    return needed[::-1], least


def _undone(rows: list[Difference], before: Analysis, analysis: Analysis) -> Analysis:
    old = before.scenario.deployment
    undoing = []
    for row in rows:
        if variable := BY_NAME.get(row.kind):
            undoing.append(Change(row.kind, variable.spell(old.settings[variable])))
        undoing += [
            Change(f"max_tokens.{s}", str(old.max_tokens_of(s) or "none")) for s in row.slots
        ]
    return analysis.under(analysis.scenario.with_changes(undoing))


def _why_chosen(row: Difference, after: Analysis) -> str:
    is_chosen = any(change.kind == row.kind for change in after.scenario.changes)
    return (
        "The settings are judged for this."
        if is_chosen
        else "It comes with the model or the window."
    )


def _why_tuned(row: Difference, before: Analysis, after: Analysis) -> str:
    """Explain a change that this run would fit without."""
    old, new = before.scenario.deployment, after.scenario.deployment
    if row.kind == "max_tokens":
        was, now = (side.max_tokens_of(row.slots[0]) or 0 for side in (old, new))
        if was == now:
            return "Yours is not known, so it is set to the value that was judged."
        return _ROOM if now < was else "Leaves room for the longest answer."
    variable, without = BY_NAME[row.kind], _undone([row], before, after)
    is_lowered = new.settings[variable] < old.settings[variable]
    if reason := _gain_over(after, without):
        return reason
    was_safe = crash_proof(after.scenario) == new.settings
    if was_safe and crash_proof(without.scenario) != without.scenario.preset:
        return f"Without it, PentAGI {releases.CRASHING.label} could crash."
    return _ROOM if is_lowered else "Lets a longer run keep more."


def _why_needed(row: Difference, before: Analysis, after: Analysis, least: Analysis) -> str:
    """Say what undoing a needed change brings: alone, or else together with the optional ones."""
    if loss := _loss(after, _undone([row], before, after)):
        return f"Without it, {loss}."
    loss = _loss(least, _undone([row], before, least)) or "it would fit less well"
    return f"Without it and the next group, {loss}."


def _loss(whole: Analysis, without: Analysis) -> str:
    """Name the gravest way in which `without` does worse, if there is one."""
    if without.crashes and not whole.crashes:
        return "PentAGI crashes"
    if (count := without.misfits - whole.misfits) > 0:
        return f"{units.counted(count, 'request')} would not fit"
    if (count := without.close_calls - whole.close_calls) > 0:
        return f"{units.counted(count, 'request')} would be too close to the limit"
    if len(would_recur(without)) > len(would_recur(whole)):
        return "the call that failed would fail again"
    return ""


def _gain_over(whole: Analysis, without: Analysis) -> str:
    if (count := whole.look_backs.kept - without.look_backs.kept) > 0:
        return f"Keeps {units.counted(count, 'more look-back')}."
    if (size := whole.verbatim - without.verbatim) >= 100:
        return f"Keeps {units.size(size)} more word for word."
    if (count := without.summaries - whole.summaries) > 0:
        return f"Saves {units.counted(count, 'summarizer call')}."
    if (count := without.cut_prompts - whole.cut_prompts) > 0:
        return f"Spares {units.counted(count, 'summarizer prompt')} the loss of its middle."
    return ""
