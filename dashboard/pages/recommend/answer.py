"""A finished search, as its page shows it."""

from dataclasses import replace

from propcache.api import cached_property

from dashboard.charts.common import Figure
from dashboard.charts.tradeoff import tradeoff_chart
from dashboard.jobs import search
from dashboard.models import Job
from dashboard.state import breakdown
from dashboard.state.page import Page
from summarizer import units
from summarizer.advice.changes import Change, changes
from summarizer.advice.deploy import Deploy
from summarizer.advice.recommendation import Outcome
from summarizer.analysis.cost import Cost
from summarizer.analysis.report import Report
from summarizer.deployment.files import is_hosted
from summarizer.deployment.query import overlaid
from summarizer.flows.parsed import agent_title


class Answer:
    def __init__(self, job: Job, page: Page) -> None:
        self.job, self.page, self.found = job, page, search.recommendation(job)
        self.pick = self.found.picks[0]
        self.picked = page.analysis.under(self.pick.applied_to(page.scenario))
        self.report = Report(self.picked)
        self.links = page.links.under(self.picked.scenario)
        self.deploy = Deploy.remembering(self.picked)
        self.open_link = self.link(self.pick)

    @cached_property
    def is_outdated(self) -> bool:
        """A flow may have grown since, as long as the pick is still green on it."""
        if search.is_outdated(self.job, self.page):
            return True
        is_green = self.report.verdict.state == "fits"
        return search.has_grown(self.job, self.page) and not (is_green or self.found.warning)

    @property
    def warning(self) -> tuple[str, str]:
        """What is wrong and which window would do, and then why."""
        said, mark, why = self.found.warning.partition(
            " would do." if self.found.would_do else ". "
        )
        return said + mark, why

    @property
    def changes(self) -> list[Change]:
        if not self.is_outdated:
            return changes(self.page.analysis, self.picked)
        before, after = self.found.current.preset, self.pick.preset
        stored = [
            Change(v.name, v.spell(before[v]), v.spell(after[v]))
            for v in after.changes_from(before)
        ]
        return stored + [
            Change(f"max_tokens of {k}", "", str(v)) for k, v in self.pick.max_tokens.items()
        ]

    @property
    def files(self) -> str:
        return self.links.query(all=1 if self.page.query.flow_ids else None)

    def link(self, outcome: Outcome) -> str:
        """To the very flows that were searched."""
        links = self.page.links.under(outcome.applied_to(self.page.scenario))
        if self.page.rows[1:]:
            return links.to("compare", column=["current", "default"], baseline="current")
        return replace(links, flow_id=self.page.rows[0].pk).to(flow=None)

    @property
    def would_do(self) -> tuple[str, str] | None:
        window = self.found.would_do
        return (units.window(window), window_link(self.page, window)) if window else None

    @property
    def bill(self) -> list[tuple[str, Cost, float]]:
        """Each agent's cost and share, the largest first."""
        costs = ((agent_title(k), its.total_cost) for k, its in self.picked.by_sender.items())
        shares = [(agent, cost, _share(cost, self.picked.total_cost)) for agent, cost in costs]
        return sorted(shares, key=lambda each: -each[2])

    @property
    def movable(self) -> float:
        """The share of the bill between the cheapest settings found and the dearest."""
        costs = [each.cost for each in (self.found.current, *self.found.picks, *self.found.others)]
        ordered = sorted(costs, key=lambda each: each.order)
        return 1 - _share(ordered[0], ordered[-1])

    @property
    def breakdowns(self) -> list[breakdown.Breakdown]:
        by_flow = breakdown.breakdowns(self.picked, self.page.analysis, self.links)
        return [each for each in by_flow if each.title == "Flow"]

    @property
    def figures(self) -> dict[str, Figure]:
        return {"tradeoff": tradeoff_chart(self.found, self.link)}


def window_link(page: Page, window: int) -> str:
    values = overlaid(page.query.typed, {"window": str(window)})
    if page.query.preset:
        values["preset"] = page.query.preset.key
    if is_hosted(page.scenario.lineup):
        values.pop("model", None)
    return page.links.with_values(values).to("recommend")


def _share(part: Cost, whole: Cost) -> float:
    if whole.dollars and part.dollars is not None:
        return part.dollars / whole.dollars
    return part.tokens / max(1, whole.tokens)
