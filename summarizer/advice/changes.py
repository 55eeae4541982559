"""What differs between two deployments, from and to, each with its reason."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from summarizer import units
from summarizer.advice.crash import crash_proof
from summarizer.advice.max_tokens import servings_by_slot
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.stated import stated_values
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import agent_title
from summarizer.pentagi import releases
from summarizer.pentagi.catalogue import SLOTS
from summarizer.pentagi.settings import Preset

_ROOM = "Leaves room for a longer run."


class Change(NamedTuple):
    name: str
    before: str
    after: str
    reason: str = ""


def changes(before: Analysis, after: Analysis) -> list[Change]:
    return [
        *_of_models(before, after),
        *_of_settings(before, after),
        *_of_max_tokens(before, after),
    ]


def _of_models(before: Analysis, after: Analysis) -> Iterator[Change]:
    old = {each.key: each.value for each in stated_values(before)}
    for key, label, value, _ in stated_values(after):
        if key not in ("settings", "max_tokens") and value != old.get(key, value):
            yield Change(label, old[key], value)


def _of_settings(before: Analysis, after: Analysis) -> Iterator[Change]:
    old, new = before.scenario.preset, after.scenario.preset
    for each in new.changes_from(old):
        preset = Preset.from_values(new.values() | {each.name: old[each]})
        without = after.under(replace(after.scenario, preset=preset))
        alone = Preset.from_values(old.values() | {each.name: new[each]})
        reason = _reason(after, without) or _gain(before, replace(before.scenario, preset=alone))
        reason = reason or (_ROOM if new[each] < old[each] else each.setting.help)
        if each in crash_proof(without.scenario).changes_from(preset) and new[each] < old[each]:
            reason = f"More can crash PentAGI {releases.CRASHING.label}."
        yield Change(each.name, each.spell(old[each]), each.spell(new[each]), reason)


def _of_max_tokens(before: Analysis, after: Analysis) -> Iterator[Change]:
    """Slots that change alike share a line."""
    if not after.chains:
        return
    alike: dict[tuple[int | None, int | None], list[str]] = {}
    olds = servings_by_slot(before)
    for slot, serving in servings_by_slot(after).items():
        if serving.max_tokens != olds[slot].max_tokens:
            alike.setdefault((olds[slot].max_tokens, serving.max_tokens), []).append(slot)
    for (old, new), slots in alike.items():
        lineup = after.scenario.lineup.with_max_tokens(dict.fromkeys(slots, old) if old else {})
        reason = _reason(after, after.under(replace(after.scenario, lineup=lineup)))
        alone = before.scenario.lineup.with_max_tokens(dict.fromkeys(slots, new) if new else {})
        reason = reason or _gain(before, replace(before.scenario, lineup=alone))
        usual = _ROOM if (new or 0) < (old or 0) else "Leaves room for the longest answer."
        whose = "every agent" if len(slots) == len(SLOTS) else ", ".join(slots)
        spelled = str(old or "none"), str(new or "none")
        yield Change(f"max_tokens of {whose}", *spelled, reason or usual)


def _reason(whole: Analysis, without: Analysis) -> str:
    """The gravest thing that undoing this one change would bring."""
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


def _gain(before: Analysis, alone: Scenario) -> str:
    """For a change that another one would stand in for: what it does by itself."""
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
