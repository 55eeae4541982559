"""Presets side by side: the measures, and each one's change from the baseline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from dashboard.forms.pages import BUILT_IN_PRESET, CURRENT_PRESET, NO_SUMMARIZING
from dashboard.models import SavedPreset
from dashboard.state import State
from dashboard.storage import derived
from dashboard.templatetags.formats import number
from summarizer import units
from summarizer.analysis.facts import Memory, Recall
from summarizer.analysis.measures import FlowResult, evaluate
from summarizer.settings import DEFAULT_PRESET, VARIABLES, Preset
from summarizer.units import percent

FEWEST, MOST = 2, 6


@dataclass(frozen=True, eq=False)
class Column:
    key: str
    name: str
    preset: Preset | None  # None is the reference with no summarizing
    state: State

    @cached_property
    def result(self) -> FlowResult:
        scenario = replace(
            self.state.scenario,
            preset=self.preset or DEFAULT_PRESET,
            summarizing=self.preset is not None,
        )
        return evaluate(self.state.chains, scenario)

    @cached_property
    def recalls(self) -> list[Recall]:
        return [
            Memory(each.chain.history, each.replay.summaries, derived.facts(each.chain)).recall()
            for each in self.result.chains
        ]

    @property
    def mean_recall(self) -> float:
        return sum(sum(recall.shares) for recall in self.recalls) / max(1, self.result.calls)

    @property
    def link(self) -> str:
        return self.state.link(preset=self.preset)

    @property
    def env_link(self) -> str:
        return self.state.link("export-env", self.preset)


class Measure(NamedTuple):
    label: str
    of: Callable[[Column], float | None]
    spell: Callable[[Any], str]
    more_is_better: bool


class Cell(NamedTuple):
    value: float | None
    text: str
    delta: str = ""
    judgement: str = ""


def cell(
    value: float | None, base: float | None, spell: Callable[[Any], str], more_is_better: bool
) -> Cell:
    if value is None:
        return Cell(None, "unknown")
    if base is None or spell(value) == spell(base):
        return Cell(value, spell(value))
    if spell is percent:
        amount = units.counted(abs(round(value * 100) - round(base * 100)), "point")
    else:
        amount = spell(abs(value - base))
    if amount in (spell(0), "0 points"):
        return Cell(value, spell(value))
    delta = ("+" if value > base else "−") + amount
    return Cell(
        value, spell(value), delta, "better" if (value > base) == more_is_better else "worse"
    )


class Comparison:
    def __init__(self, state: State) -> None:
        self.state = state
        self.available = [
            Column("default", BUILT_IN_PRESET, DEFAULT_PRESET, state),
            Column("current", CURRENT_PRESET, state.scenario.preset, state),
            *(Column(str(s.pk), s.name, s.preset, state) for s in SavedPreset.objects.all()),
        ]
        asked = state.query.getlist("column")
        chosen = [column for column in self.available if column.key in asked]
        is_asked = bool(asked) or "baseline" in state.query
        self.error = ""
        if not FEWEST <= len(chosen) <= MOST:
            self.error = f"Choose {FEWEST} to {MOST} presets." if is_asked else ""
            chosen = self._usual()
        # The baseline is pinned to the first place.
        self.columns = sorted(chosen, key=lambda each: each.key != state.query.get("baseline"))
        self.reference = Column("none", NO_SUMMARIZING, None, state)

    def _usual(self) -> list[Column]:
        default, current, *saved = self.available
        is_repeat = any(each.preset == current.preset for each in [default, *saved[: MOST - 1]])
        return [default, *([] if is_repeat and saved else [current]), *saved][:MOST]

    @property
    def all_columns(self) -> list[Column]:
        return [*self.columns, self.reference]

    def link(self, page: str) -> str:
        keys = [column.key for column in self.columns]
        return self.state.link(page, column=keys, baseline=keys[0])

    @cached_property
    def differences(self) -> list[tuple[str, list[str]]]:
        presets = [column.preset for column in self.columns if column.preset]
        rows = [(each.name, [each.spell(preset[each]) for preset in presets]) for each in VARIABLES]
        return [(name, values) for name, values in rows if len(set(values)) > 1]

    @cached_property
    def rows(self) -> list[tuple[str, list[Cell]]]:
        rows = []
        for label, of, spell, more_is_better in _measures(self.columns[0].result):
            values = [of(column) for column in self.all_columns]
            rows.append(
                (label, [cell(value, values[0], spell, more_is_better) for value in values])
            )
        return rows

    @cached_property
    def grid(self) -> list[tuple[str, list[FlowResult]]]:
        """A row for each model, with each preset in its own replay."""
        scenarios = [column.result.scenario for column in self.all_columns]
        return [
            (
                lineup.label,
                [evaluate(self.state.chains, replace(s, lineup=lineup)) for s in scenarios],
            )
            for lineup in self.state.side_by_side
        ]

    def as_table(self) -> Iterator[Sequence[object]]:
        yield ["Measure", *(column.name for column in self.all_columns)]
        for name, values in self.differences:
            yield [name, *(int(each) if each[-1].isdigit() else each for each in values), None]
        for label, cells in self.rows:
            yield [label, *(each.value and round(each.value, 4) for each in cells)]


def _measures(baseline: FlowResult) -> list[Measure]:
    has_window = baseline.least_headroom is not None
    cost = Measure("Cost, tokens (estimate)", lambda c: c.result.cost.tokens, number, False)
    if baseline.cost.dollars:
        cost = Measure(
            "Cost, USD (estimate)", lambda c: c.result.cost.dollars, units.dollars, False
        )
    return [
        Measure(
            "Calls that do not fit",
            lambda c: c.result.misfits if has_window else None,
            number,
            False,
        ),
        Measure(
            "Least headroom, tokens (estimate)", lambda c: c.result.least_headroom, number, True
        ),
        Measure("Peak tokens (estimate)", lambda c: c.result.peak_tokens, number, False),
        Measure("Verbatim, mean bytes", lambda c: c.result.verbatim, number, True),
        Measure("Facts still in the chain (lower bound)", lambda c: c.mean_recall, percent, True),
        Measure("Share condensed", lambda c: c.result.share_condensed, percent, False),
        Measure("Summarizer calls", lambda c: c.result.summaries, number, False),
        Measure("Cut prompts", lambda c: c.result.cut_prompts, number, False),
        cost,
    ]
