"""One of a flow's pages: its query, the analysis that it asks for, and its selection."""

from dataclasses import replace

from django.db.models import QuerySet
from django.http import HttpRequest, QueryDict
from django.shortcuts import get_object_or_404
from propcache.api import cached_property

from dashboard.models import Flow, Job
from dashboard.state import presets
from dashboard.state.links import Links
from dashboard.state.picker import ModelPicker
from dashboard.state.query import PageQuery, Params
from dashboard.state.selection import Selection
from dashboard.storage import installations
from dashboard.storage.loading import load_flow
from dashboard.storage.model_runs import Playback
from dashboard.storage.traces.traced_flows import catch_up, catch_up_if_quick
from dashboard.web.fields import whole_number
from summarizer import units
from summarizer.advice.handover import Handover
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.chain_result import ChainResult
from summarizer.caching import Cache
from summarizer.chains.assumptions import Assumptions
from summarizer.deployment.scenario import Scenario
from summarizer.engine.replay import Watcher
from summarizer.flows.parsed import ParsedFlow
from summarizer.intake.parsing import NO_TEXT_TO_COUNT

# Choices of one page that the others hand on, so that they are there on coming back.
_CARRIED = ("column", "baseline")
_MOST_OTHER_FLOWS = 30
# By flow. A slider asks for the same base many times a second.
_base_analyses = Cache[int, Analysis](2, lambda _: 1)


class Page:
    """What every page of a flow starts from: the flows, the query and the analysis."""

    def __init__(
        self, flow: Flow, given: QueryDict, *, many: bool = False, base: str = presets.RAN
    ) -> None:
        """Read the query. `base` is what the page starts from, unless the query names another.

        With `many`, the page is about all the flows that the query selects, and plays no run back.
        """
        self.flow, self.many = catch_up_if_quick(flow), many
        self.installation = installations.current_of(flow)
        self.query = PageQuery.parse(given, self.installation, base)
        if self.query.tokenizer and flow.log.is_stripped:
            self.query.errors["tokenizer"] = units.sentence(NO_TEXT_TO_COUNT)
        self.scenario = self.query.scenario

    @classmethod
    def of(
        cls, request: HttpRequest, flow_id: int, *, many: bool = False, base: str = presets.RAN
    ) -> "Page":
        return cls(get_object_or_404(Flow, pk=flow_id), request.GET, many=many, base=base)

    @cached_property
    def rows(self) -> list[Flow]:
        chosen = Flow.objects.filter(pk__in=self.query.flow_ids if self.many else [])
        return [*map(catch_up, chosen.order_by("pk"))] or [self.flow]

    @cached_property
    def flows(self) -> list[ParsedFlow]:
        tokenizer = self.query.tokenizer
        return [
            load_flow(row, tokenizer if tokenizer and not row.log.is_stripped else None)
            for row in self.rows
        ]

    @cached_property
    def run(self) -> Job | None:
        """The run with a real model that the URL asks for."""
        run_id = whole_number(self.query.given.get("run"))
        runs = self.flow.jobs.filter(kind=Job.Kind.MODEL, state=Job.State.DONE)
        return runs.filter(pk=run_id).first() if run_id else None

    @cached_property
    def playback(self) -> Playback:
        return Playback(None if self.many else self.run)

    @cached_property
    def analysis(self) -> Analysis:
        return analyse(self.flows, self.scenario, self.playback.replay)

    @cached_property
    def base_analysis(self) -> Analysis:
        """The same flows on the base alone, which each figure is held against."""
        base = replace(self.scenario, changes=(), typed=Assumptions())
        if base == self.scenario and not self.run:
            return self.analysis
        kept = _base_analyses.get(self.flow.pk)
        if kept and kept.flows == self.flows and kept.scenario == base:
            return kept
        analysis = analyse(self.flows, base)
        return analysis if self.many else _base_analyses.put(self.flow.pk, analysis)

    @property
    def can_be_counted(self) -> bool:
        """Whether tokens are estimated although the operator's server may be able to count them."""
        servings = (result.setup.serving for result in self.analysis.chains)
        has_own_server = any(serving.server.counts_tokens for serving in servings)
        return has_own_server and not any(f.counting or f.log.is_stripped for f in self.flows)

    @cached_property
    def picker(self) -> ModelPicker:
        given = {name: str(self.query.given[name]) for name in self.query.given}
        deployment = self.analysis.scenario.deployment
        return ModelPicker(given, deployment, self.query.errors, self.analysis)

    @cached_property
    def installed(self) -> Scenario:
        """The installation with no change, under this page's assumptions."""
        return replace(self.installation.as_installed, typed=self.scenario.typed)

    @cached_property
    def handover(self) -> Handover:
        return self.handover_to(self.analysis)

    def handover_to(self, judged: Analysis) -> Handover:
        """Describe the way from the installation to a deployment that was judged on these flows."""
        return Handover.between(judged.under(self.installed), judged, self.installation.row.config)

    @property
    def title(self) -> str:
        if len(self.rows) > 1:
            return units.counted(len(self.rows), "flow")
        flow = self.rows[0]
        is_shared = Flow.objects.filter(name=flow.name).exclude(pk=flow.pk).exists()
        return f"{flow.name} #{flow.pk}" if is_shared else flow.name

    def context(self, tab: str) -> dict[str, object]:
        """Return what the header of a flow's pages needs."""
        return {
            "page": self,
            "flow": self.flow,
            "query": self.query,
            "state": self.links.query(),
            "tab": tab,
        }

    @property
    def other_flows(self) -> QuerySet[Flow]:
        others = Flow.objects.exclude(pk=self.flow.pk).exclude(source=Flow.Source.BUILT_IN)
        return others.order_by("-updated").only("name")[:_MOST_OTHER_FLOWS]

    @property
    def run_result(self) -> ChainResult | None:
        """The run's chain, for as long as the settings are those that it ran with."""
        played = (c for c in self.analysis.chains if self.playback.covers(c.chain, c.setup.plan))
        return next(played, None)

    def watch(self, result: ChainResult, watcher: Watcher) -> None:
        """Replay a chain again, and show each call to the watcher.

        That is cheaper than keeping them.
        """
        self.playback.replay(result.chain, result.setup.plan, watcher)

    @cached_property
    def selection(self) -> Selection:
        return Selection.parse(self.query.given, self.analysis, self.base_analysis)

    @cached_property
    def links(self) -> Links:
        given = self.query.given
        is_selecting = any(given.get(name) for name in ("chain", "call", "exchange"))
        params: Params = {**self.query.params, **(self.selection.params if is_selecting else {})}
        params |= {name: given.getlist(name) for name in _CARRIED if given.get(name)}
        return Links(self.flow.pk, params | ({"run": str(self.run.pk)} if self.run else {}))
