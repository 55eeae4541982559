"""Presets side by side: the measures, and each one's change from the baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from django.http import QueryDict
from propcache.api import cached_property

from dashboard.jobs import search
from dashboard.models import Job
from dashboard.parts import breakdown
from dashboard.parts.option_links import links_to_option
from dashboard.parts.other_models import other_models
from dashboard.state import presets
from dashboard.state.links import Links
from dashboard.state.page import Page
from dashboard.state.query import PageQuery
from summarizer import units
from summarizer.advice.shipped import shipped_presets
from summarizer.analysis import measures
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.cost import Cost
from summarizer.analysis.measures import Cell, Measure
from summarizer.analysis.report import Report
from summarizer.analysis.stated import stated_values
from summarizer.analysis.totals import Totals
from summarizer.deployment.query import is_assumption
from summarizer.deployment.scenario import Scenario
from summarizer.inference.settings_used.recorded_summaries import has_record
from summarizer.pentagi.settings import BY_NAME, VARIABLES

FEWEST, MOST = 2, 6


@dataclass(frozen=True, eq=False)
class Column:
    key: str
    name: str
    scenario: Scenario
    page: Page
    links: Links

    @cached_property
    def analysis(self) -> Analysis:
        return analyse(self.page.flows, self.scenario)

    @cached_property
    def report(self) -> Report:
        return Report(self.analysis)

    @property
    def env_link(self) -> str:
        base = self.links.params.get("base", self.page.query.base)
        return self.links.to("export-env", all=1, base=base)

    @cached_property
    def values(self) -> dict[str, str]:
        preset = self.analysis.scenario.preset
        models = {e.label: e.value for e in stated_values(self.analysis) if e.key != "settings"}
        return models | {variable.name: variable.spell(preset[variable]) for variable in VARIABLES}

    @property
    def misfits(self) -> list[breakdown.Misfit]:
        return breakdown.misfits(self.analysis, self.links)


class Comparison:
    def __init__(self, page: Page) -> None:
        self.page, given = page, page.query.given
        self.unusable: list[str] = []
        self.available = [Column("current", presets.CURRENT, page.scenario, page, page.links)]
        for key, name, links in self._offered():
            query = PageQuery.parse(QueryDict(links.query()), page.installation)
            if why := next(iter(query.errors.values()), ""):
                self.unusable.append(f"“{name}” is left out. {why}")
            else:
                self.available.append(Column(key, name, query.scenario, page, links))
        chosen = [column for column in self.available if column.key in given.getlist("column")]
        self.error = ""
        if not FEWEST <= len(chosen) <= MOST:
            is_asked = "column" in given or "baseline" in given
            self.error = f"Choose {FEWEST} to {MOST} presets." if is_asked else ""
            chosen = self._usual()
        # The baseline is pinned to the first place.
        baseline = given.get("baseline", page.query.base)
        self.columns = sorted(chosen, key=lambda column: column.key != baseline)
        unsummarized = replace(page.scenario, summarizing=False)
        self.reference = Column("none", presets.NO_SUMMARIZING, unsummarized, page, page.links)

    def _offered(self) -> Iterator[tuple[str, str, Links]]:
        """Yield the key, the name and the links of each column but the workbench's own.

        A base stands by itself. A preset goes on the page's base, and on what is typed of the
        models, so that two presets differ only in values of their own.
        """
        page = self.page
        values = page.query.values
        assumptions = {name: value for name, value in values.items() if is_assumption(name)}
        of_models = {name: value for name, value in page.query.typed.items() if name not in BY_NAME}
        bases = {
            presets.RAN: any(map(has_record, page.flows)) and page.installation.as_it_ran,
            presets.INSTALLED: page.installation.deployment and page.installation.as_installed,
        }
        for key, scenario in bases.items():
            if scenario:
                # With no window of its own, a base would have no verdict to compare.
                is_unjudged = analyse(page.flows, scenario).unjudged
                links = page.links.with_values(of_models if is_unjudged else assumptions)
                yield key, presets.BASES[key], links.on_base(key)
        yield from self._options()
        for preset in presets.offered():
            yield preset.key, preset.name, page.links.with_values(preset.over(of_models))

    def _options(self) -> Iterator[tuple[str, str, Links]]:
        """Yield the options of the newest recommendation for these flows, if it still holds."""
        done = self.page.flow.jobs.filter(kind=Job.Kind.SEARCH, state=Job.State.DONE)
        job = (
            done.filter(options__flows=[flow.pk for flow in self.page.rows]).order_by("-pk").first()
        )
        if job and not search.is_outdated(job, searched := search.page_of(job)):
            for option in search.recommendation(job).options:
                links = links_to_option(searched, option)
                yield f"option-{option.key}", option.title, links

    def _usual(self) -> list[Column]:
        """Choose the columns to open with: the base, the operator's own, and then a shipped one.

        No two of them are alike.
        """
        by_key = {column.key: column for column in self.available}
        windows = [model.window for model in self.page.analysis.models if model.window]
        shipped = {f"w{preset.window}": preset.window for preset in shipped_presets()}
        fitting = [key for key, window in shipped.items() if window <= min(windows, default=0)]
        saved = [key for key in by_key if key.isdigit()][: MOST - 2]
        chosen: list[Column] = []
        for key in (
            self.page.query.base,
            *presets.BASES,
            "default",
            *saved,
            "current",
            *fitting[::-1],
            *shipped,
        ):
            is_wanted = key in by_key and (key not in shipped or len(chosen) < FEWEST)
            if is_wanted and all(column.values != by_key[key].values for column in chosen):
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

    @cached_property
    def differences(self) -> list[tuple[str, list[str]]]:
        names = dict.fromkeys(name for column in self.columns for name in column.values)
        rows = [(name, [column.values.get(name, "–") for column in self.columns]) for name in names]
        return [(name, values) for name, values in rows if len(set(values)) > 1]

    @cached_property
    def rows(self) -> list[tuple[Measure, str, list[Cell]]]:
        totals = [column.analysis for column in self.all_columns]
        return [
            (
                measure,
                measure.label_for(*totals),
                [measures.against(measure, column, totals[0]) for column in totals],
            )
            for measure in measures.compared(*totals)
        ]

    @cached_property
    def grid(self) -> list[tuple[str, list[Totals]]]:
        """A row for each model, with each preset in its own replay."""
        others = [other_models(self.page, column.scenario) for column in self.all_columns]
        own: list[Totals] = [column.analysis for column in self.all_columns]
        rows = (
            [("Each column's own models", own)]
            if any(totals.least_headroom is not None for totals in own)
            else []
        )
        return rows + [
            (name, [analyse(self.page.flows, by_name[name]) for by_name in others])
            for name in others[0]
            if all(name in by_name for by_name in others)
        ]

    @property
    def breakdowns(self) -> list[tuple[Column, list[breakdown.Breakdown]]]:
        base = self.columns[0].analysis
        return [(c, breakdown.breakdowns(c.analysis, base, c.links)) for c in self.columns]

    def as_table(self) -> Iterator[Sequence[object]]:
        columns = self.all_columns
        yield ["Measure", *(column.name for column in columns)]
        for name, values in self.differences:
            yield [name, *(int(v) if v.lstrip("-").isdecimal() else v for v in values), None]
        for measure, _, _ in self.rows:
            yield from _csv_rows(measure, [measure.of(column.analysis) for column in columns])
        for name, row in self.grid:
            yield [f"Least headroom, tokens (estimate): {name}", *(t.least_headroom for t in row)]
        yield ["Verdict", *(column.report.headline for column in columns)]
        yield ["Models", *(", ".join(column.analysis.by_model) for column in columns)]
        yield ["Accuracy", *(column.report.accuracy for column in columns)]
        yield ["Assumptions", *(". ".join(column.report.assumptions) for column in columns)]
        for name in self.page.analysis.flow_names.values():
            yield ["Flow", *[units.encodable(name)] * len(columns)]


# A row is named as on the workbench, with its unit where the name does not have it.
_CSV_UNITS = {"tokens": ", tokens (estimate)", "bytes": ", bytes"}


def _csv_rows(measure: Measure, values: Sequence[measures.Value]) -> Iterator[Sequence[object]]:
    """Yield a measure's rows, each in one unit. A cost with no price is blank in dollars."""
    if costs := [value for value in values if isinstance(value, Cost)]:
        if any(cost.dollars is not None for cost in costs):
            dollars = (cost.dollars and round(cost.dollars, 4) for cost in costs)
            yield [f"{measure.label}, USD (estimate)", *dollars]
        yield [f"{measure.label}, tokens (estimate)", *(cost.tokens for cost in costs)]
    else:
        numbers = (round(value, 4) if isinstance(value, float) else value for value in values)
        unit = " (estimate)" if measure is measures.PEAK else _CSV_UNITS.get(measure.unit, "")
        yield [measure.label + unit, *numbers]
