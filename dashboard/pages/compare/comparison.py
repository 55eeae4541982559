"""Presets and deployments side by side: the measures, and each one's change from the baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from dashboard.state import breakdown, presets
from dashboard.state.links import Links
from dashboard.state.models import beside
from dashboard.state.page import Page
from dashboard.state.presets import NamedPreset
from dashboard.storage import derived
from summarizer import units
from summarizer.advice.shipped import shipped_presets
from summarizer.analysis import measures
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.facts import Memory, Recall
from summarizer.analysis.measures import Cell, Measure
from summarizer.analysis.report import Report
from summarizer.analysis.totals import Totals
from summarizer.deployment.query import label_of, models_params
from summarizer.deployment.scenario import Scenario
from summarizer.errors import InputError
from summarizer.pentagi.settings import VARIABLES

FEWEST, MOST = 2, 6


@dataclass(frozen=True, eq=False)
class Column:
    key: str
    name: str
    scenario: Scenario
    page: Page

    @cached_property
    def analysis(self) -> Analysis:
        return analyse(self.page.flows, self.scenario)

    @cached_property
    def report(self) -> Report:
        return Report(self.analysis)

    @cached_property
    def recalls(self) -> list[Recall]:
        return [
            Memory(each.chain.history, each.replay.summaries, derived.facts(each.chain)).recall()
            for each in self.analysis.chains
        ]

    @property
    def mean_recall(self) -> float:
        shares = [share for recall in self.recalls for share in recall.shares]
        return sum(shares) / max(1, len(shares))

    @cached_property
    def links(self) -> Links:
        return self.page.links.under(self.scenario)

    @property
    def env_link(self) -> str:
        return self.page.links.to("compare-env", of=self.key)

    @property
    def misfits(self) -> list[breakdown.Misfit]:
        return breakdown.misfits(self.analysis, self.links)


class MeasureRow(NamedTuple):
    measure: Measure
    cells: list[Cell]


class Comparison:
    def __init__(self, page: Page) -> None:
        self.page, given = page, page.query.given
        default, *others = presets.offered(page.flows)
        current = NamedPreset("current", presets.CURRENT, page.scenario.preset)
        broken = {each.name: each.problem(page.scenario) for each in others if each.models_query}
        self.unusable = [f"“{name}” is left out. {why}" for name, why in broken.items() if why]
        self.available = [
            Column(each.key, each.name, each.applied_to(page.scenario), page)
            for each in (default, current, *others)
            if not broken.get(each.name)
        ]
        chosen = [column for column in self.available if column.key in given.getlist("column")]
        self.error = ""
        if not FEWEST <= len(chosen) <= MOST:
            is_asked = "column" in given or "baseline" in given
            self.error = f"Choose {FEWEST} to {MOST} presets." if is_asked else ""
            chosen = self._usual()
        # The baseline is pinned to the first place.
        self.columns = sorted(chosen, key=lambda each: each.key != given.get("baseline", "ran"))
        unsummarized = replace(page.scenario, summarizing=False)
        self.reference = Column("none", presets.NO_SUMMARIZING, unsummarized, page)

    def _usual(self) -> list[Column]:
        """No two alike: as it ran or the defaults, the operator's own, then one that ships."""
        by_key = {column.key: column for column in self.available}
        windows = [model.window for model in self.page.analysis.models if model.window]
        shipped = [f"w{each.window}" for each in shipped_presets()]
        fitting = [
            f"w{each.window}"
            for each in shipped_presets()
            if each.window <= min(windows, default=0)
        ]
        saved = [key for key in by_key if key.isdigit()][: MOST - 2]
        chosen: list[Column] = []
        for key in ("ran", "default", *saved, "current", *fitting[::-1], *shipped):
            is_wanted = key in by_key and (key not in shipped or len(chosen) < FEWEST)
            if is_wanted and all(each.scenario != by_key[key].scenario for each in chosen):
                chosen.append(by_key[key])
        return chosen[-MOST:]

    @property
    def all_columns(self) -> list[Column]:
        return [*self.columns, self.reference]

    @cached_property
    def links(self) -> Links:
        keys = [column.key for column in self.columns]
        is_chosen = "column" in self.page.query.given
        chosen = {"column": keys, "baseline": keys[:1]} if is_chosen else {}
        return Links(self.page.flow.pk, {**self.page.links.params, **chosen})

    def column(self, key: str) -> Column:
        for column in self.available:
            if column.key == key:
                return column
        raise InputError("that preset is gone, or names a model that is")

    @cached_property
    def differences(self) -> list[tuple[str, list[str]]]:
        scenarios = [column.scenario for column in self.columns]
        params = [models_params(each) for each in scenarios]
        names = dict.fromkeys(name for each in params for name in each)
        rows = [(label_of(name), [each.get(name, "–") for each in params]) for name in names]
        rows += [(v.name, [v.spell(each.preset[v]) for each in scenarios]) for v in VARIABLES]
        return [(name, values) for name, values in rows if len(set(values)) > 1]

    @cached_property
    def rows(self) -> list[MeasureRow]:
        totals = [column.analysis for column in self.all_columns]
        return [
            MeasureRow(measure, [measures.against(measure, each, totals[0]) for each in totals])
            for measure in measures.compared(*totals)
        ]

    @cached_property
    def recall_row(self) -> MeasureRow:
        """It reads all the text, so the page asks for it afterwards."""
        shares = [column.mean_recall for column in self.all_columns]
        return MeasureRow(
            measures.RECALL, [measures.cell(measures.RECALL, s, shares[0]) for s in shares]
        )

    @cached_property
    def grid(self) -> list[tuple[str, list[Totals]]]:
        """A row for each model, with each preset in its own replay."""
        others = [beside(self.page.query, column.scenario) for column in self.all_columns]
        own: list[Totals] = [column.analysis for column in self.all_columns]
        rows = (
            [("As deployed", own)] if any(each.least_headroom is not None for each in own) else []
        )
        return rows + [
            (name, [analyse(self.page.flows, each[name]) for each in others])
            for name in others[0]
            if all(name in each for each in others)
        ]

    @property
    def breakdowns(self) -> list[tuple[Column, list[breakdown.Breakdown]]]:
        base = self.columns[0].analysis
        return [(c, breakdown.breakdowns(c.analysis, base, c.links)) for c in self.columns]

    def as_table(self) -> Iterator[Sequence[object]]:
        columns, first = self.all_columns, self.columns[0].report
        yield ["Measure", *(column.name for column in columns)]
        for name, values in self.differences:
            yield [name, *(int(v) if v.lstrip("-").isdecimal() else v for v in values), None]
        for measure, cells in (*self.rows, self.recall_row):
            numbers = [each.value and round(each.value, 4) for each in cells]
            yield [_csv_label(measure, first.analysis), *numbers]
        for name, row in self.grid:
            yield [f"Least headroom, tokens (estimate): {name}", *(t.least_headroom for t in row)]
        yield ["Verdict", *(column.report.headline for column in columns)]
        yield ["Models", *(", ".join(column.analysis.by_model) for column in columns)]
        about = [("Flow", flow.name) for flow in self.page.flows]
        about += [("Assumption", line) for line in (*first.assumptions, first.accuracy) if line]
        yield from ([kind, *[units.encodable(text)] * len(columns)] for kind, text in about)


# Spreadsheets look rows up by these, so they stay as they were first released.
_CSV_LABELS = {
    measures.HEADROOM: "Least headroom, tokens (estimate)",
    measures.PEAK: "Peak tokens (estimate)",
    measures.WINDOW_NEEDED: "Window needed, tokens (estimate)",
    measures.VERBATIM: "Verbatim, mean bytes",
    measures.RECALL: "Facts still in the chain (lower bound)",
    measures.CUT_PROMPTS: "Cut prompts",
}


def _csv_label(measure: Measure, baseline: Totals) -> str:
    if measure.unit == "cost":
        return f"{measure.label}, {'USD' if baseline.total_cost.dollars else 'tokens'} (estimate)"
    return _CSV_LABELS.get(measure, measure.label)
