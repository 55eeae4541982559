"""The report to hand over: a deployment, against the one that it replaces."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from dashboard.charts.common import Figure, calls_to_draw
from dashboard.charts.condensed import condensed_chart
from dashboard.charts.headroom import headroom_chart
from dashboard.charts.sections import sections_chart
from dashboard.state import breakdown
from dashboard.state.links import Links
from dashboard.state.models import headroom_rows
from dashboard.state.picks import PickRow, ValueChange, value_changes
from dashboard.storage.model_runs import Playback
from summarizer.advice import explanation, files
from summarizer.advice.recommendation import Outcome
from summarizer.analysis import measures, notes
from summarizer.analysis.analysis import analyse
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.findings import Finding
from summarizer.analysis.measures import Cell, Measure
from summarizer.analysis.report import Report
from summarizer.analysis.totals import Totals
from summarizer.deployment.scenario import Scenario
from summarizer.engine.replay import Watcher
from summarizer.flows.anonymous import anonymous
from summarizer.flows.parsed import ParsedFlow

_EFFECTS = (measures.MISFITS, measures.PEAK, measures.VERBATIM, measures.SUMMARIES, measures.COST)
_MOST_MISFITS_LISTED = 10
_NO_LINKS = Links(0, {})  # the file has no dashboard to lead to


class Side(NamedTuple):
    name: str
    scenario: Scenario
    origin: str = ""  # how it was arrived at


class Reason(NamedTuple):
    change: ValueChange
    effects: list[tuple[Measure, Cell]]  # against making every change but this one


class PlacedFinding(NamedTuple):
    finding: Finding
    place: str
    more: int


class DeployedFile(NamedTuple):
    name: str
    text: str

    @property
    def link(self) -> str:
        return f"data:text/plain;charset=utf-8,{quote(self.text, errors='replace')}"


@dataclass(frozen=True, eq=False)
class Handover:
    """All that it says comes from anonymous flows, so no sentence can quote a chain."""

    named_flows: Sequence[ParsedFlow]
    old: Side
    new: Side
    others: Mapping[str, Scenario]  # the new settings on other models and windows
    synthetic: Collection[int] = ()  # ids of flows
    remarks: Sequence[str] = ()
    chain_id: int | None = None  # the one to draw, in place of the tightest
    playback: Playback = field(default_factory=lambda: Playback(None))

    @cached_property
    def flows(self) -> list[ParsedFlow]:
        return anonymous(self.named_flows, self.synthetic)

    @cached_property
    def before(self) -> Report:
        return Report(analyse(self.flows, self.old.scenario, self.playback.replay))

    @cached_property
    def after(self) -> Report:
        return Report(analyse(self.flows, self.new.scenario, self.playback.replay))

    @property
    def flow_names(self) -> list[str]:
        return [flow.name for flow in self.flows]

    @property
    def cautions(self) -> list[str]:
        analysis = self.after.analysis
        basis = "This rests on synthetic flows. Check it on a real one." if self.synthetic else ""
        said = [basis, *self.remarks, *self.after.cautions, notes.release_needed(analysis)]
        return [*filter(None, dict.fromkeys(said))]

    @cached_property
    def _outcome(self) -> Outcome:
        analysis = self.after.analysis
        is_same = self.new.scenario.lineup == self.old.scenario.lineup
        max_tokens = {} if is_same else files.known_max_tokens(analysis)
        return replace(Outcome.of(analysis), max_tokens=max_tokens)

    @property
    def gist(self) -> str:
        """It speaks of calls that fit, so it needs every window."""
        now = self.before.analysis
        if now.unjudged or not now.series:
            return ""
        return explanation.changes(self._outcome, Outcome.of(now), now)

    @cached_property
    def reasons(self) -> list[Reason]:
        whole = analyse(self.flows, self.new.scenario)

        def effects(change: ValueChange) -> list[tuple[Measure, Cell]]:
            without = whole.under(change.undone)
            cells = ((each, measures.against(each, whole, without)) for each in _EFFECTS)
            return [(measure, cell) for measure, cell in cells if cell.delta]

        changes = value_changes(self._outcome, self.before.analysis)
        return [Reason(change, effects(change)) for change in changes]

    @property
    def earlier_faults(self) -> list[PlacedFinding]:
        """Those that remain are told once, under the findings."""
        left = {group[0].title for group in self.after.findings}
        gone = (each for each in _placed(self.before) if each.finding.title not in left)
        return [each for each in gone if each.finding.severity != "note"]

    @property
    def findings(self) -> list[PlacedFinding]:
        return _placed(self.after)

    @property
    def rows(self) -> list[PickRow]:
        before, after = self.before.analysis, self.after.analysis
        return [
            PickRow(each, each.shown(before), measures.against(each, after, before))
            for each in measures.compared(before, after)
        ]

    @property
    def breakdowns(self) -> list[breakdown.Breakdown]:
        return breakdown.breakdowns(self.after.analysis, self.before.analysis, _NO_LINKS)

    @cached_property
    def misfits(self) -> list[breakdown.Misfit]:
        return breakdown.misfits(self.after.analysis, _NO_LINKS)[:_MOST_MISFITS_LISTED]

    @cached_property
    def drawn(self) -> ChainResult | None:
        ranked = [each for each in self.after.analysis.worst_first if each.calls]
        return min(ranked, key=lambda each: each.chain.id != self.chain_id, default=None)

    @property
    def drawn_name(self) -> str:
        return self.after.analysis.name_of(self.drawn) if self.drawn else ""

    @cached_property
    def by_model(self) -> dict[str, Totals]:
        return headroom_rows(self.after.analysis, self.others)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        figures = {"headroom": headroom_chart(self.by_model)} if self.by_model else {}
        if self.drawn:
            calls = calls_to_draw(self.drawn)
            figures["sections"] = sections_chart(self.drawn, calls, self._watch, is_zoomed=False)
            figures["condensed"] = condensed_chart(self.drawn, calls)
        return figures

    def _watch(self, result: ChainResult, watcher: Watcher) -> None:
        self.playback.replay(result.chain, result.setup.plan, watcher)

    @property
    def env(self) -> DeployedFile:
        return DeployedFile("summarizer.env", files.env_text(self.after.analysis))

    @cached_property
    def config(self) -> DeployedFile | None:
        """Always a new file: the operator's own may hold keys."""
        new = files.offered_config(self.after.analysis)
        if not new or new.refusal:
            return None
        return DeployedFile("chaintune.provider.yml", new.content.decode())


def _placed(report: Report) -> list[PlacedFinding]:
    """The worst of each kind."""

    def place(finding: Finding) -> str:
        if not (result := finding.result):
            return ""
        return f"{report.analysis.name_of(result)}, {result.call_name(finding.call)}"

    return [PlacedFinding(first, place(first), len(rest)) for first, *rest in report.findings]
