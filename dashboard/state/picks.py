"""A recommendation's picks, each against the settings that the search began with."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dashboard.state.links import Links
from summarizer.advice import files
from summarizer.advice.explanation import changed_max_tokens
from summarizer.advice.max_tokens import servings_by_slot
from summarizer.advice.recommendation import Outcome, Recommendation
from summarizer.analysis import measures
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.measures import Cell, Measure
from summarizer.deployment.scenario import Scenario

_SHOWN = (
    *(measures.MISFITS, measures.WINDOW_NEEDED, measures.VERBATIM, measures.SUMMARIES),
    *(measures.CUT_PROMPTS, measures.COST, measures.COST_WITHOUT_HITS),
)
_MAX_TOKENS_HELP = "The longest answer that PentAGI asks for. It is in the provider's YAML."


class PickRow(NamedTuple):
    measure: Measure
    before: str
    cell: Cell


class ValueChange(NamedTuple):
    name: str
    help: str
    before: str
    after: str
    undone: Scenario  # the pick, without this change


class PickCard(NamedTuple):
    outcome: Outcome
    link: str
    rows: list[PickRow]
    changes: list[ValueChange]
    is_repeat: bool  # of the recommended one
    new_config: files.ConfigFile | None


def pick_cards(found: Recommendation, now: Analysis, links: Links) -> list[PickCard]:
    first = found.picks[0]
    return [
        PickCard(
            pick,
            links.under(pick.applied_to(now.scenario)).to(),
            _rows(pick, found.current, now),
            value_changes(pick, now),
            pick is not first
            and (pick.values, pick.max_tokens) == (first.values, first.max_tokens),
            files.offered_config(now.under(pick.applied_to(now.scenario))),
        )
        for pick in found.picks
    ]


def _rows(pick: Outcome, current: Outcome, now: Analysis) -> list[PickRow]:
    is_cached = current.cost_without_hits != current.cost
    is_tight = (now.least_headroom or 0) < now.peak_tokens
    return [
        PickRow(
            each,
            each.spell(before),
            measures.cell(
                each, pick.value_of(each), before, matters=is_tight or each.unit != "tokens"
            ),
        )
        for each in _SHOWN
        if (before := current.value_of(each)) is not None
        and (is_cached or each is not measures.COST_WITHOUT_HITS)
    ]


def value_changes(pick: Outcome, now: Analysis) -> list[ValueChange]:
    """The settings, and then max_tokens, with the slots that change alike in one line."""
    return [*_setting_changes(pick, now.scenario), *_max_tokens_changes(pick, now)]


def _setting_changes(pick: Outcome, scenario: Scenario) -> Iterator[ValueChange]:
    before, after = scenario.preset, pick.preset
    for each in after.changes_from(before):
        undone = replace(pick, values=pick.values | {each.name: before[each]}).applied_to(scenario)
        spelled = each.spell(before[each]), each.spell(after[each])
        yield ValueChange(each.name, each.setting.help, *spelled, undone)


def _max_tokens_changes(pick: Outcome, now: Analysis) -> Iterator[ValueChange]:
    servings = servings_by_slot(now) if pick.max_tokens else {}
    alike: dict[tuple[int | None, int, bool], list[str]] = {}
    for slot, values in changed_max_tokens(pick, now).items():
        alike.setdefault((*values, servings[slot].max_tokens_source == "assumed"), []).append(slot)
    for (old, new, is_assumed), slots in alike.items():
        whose = "every slot" if len(slots) == len(pick.max_tokens) else ", ".join(slots)
        others = {slot: value for slot, value in pick.max_tokens.items() if slot not in slots}
        earlier = dict.fromkeys(slots, old) if old else {}
        undone = replace(pick, max_tokens=others | earlier).applied_to(now.scenario)
        note = _MAX_TOKENS_HELP + (
            " Nothing gives yours, so it is PentAGI's default." if is_assumed else ""
        )
        yield ValueChange(f"max_tokens of {whose}", note, str(old or "none"), str(new), undone)
