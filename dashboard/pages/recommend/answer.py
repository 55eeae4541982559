"""A finished search, as its page shows it."""

from dataclasses import replace

from propcache.api import cached_property

from dashboard.charts.common import Figure
from dashboard.charts.tradeoff import tradeoff_chart
from dashboard.jobs import search
from dashboard.models import Job
from dashboard.state import breakdown
from dashboard.state.links import Links
from dashboard.state.page import Page
from summarizer import units
from summarizer.advice.changes import ChangeRow
from summarizer.advice.recommendation import Outcome
from summarizer.advice.windows import WindowRow
from summarizer.analysis.cost import Cost
from summarizer.deployment.changes import Change
from summarizer.deployment.differences import changes_of, diff
from summarizer.deployment.scenario import chooses_a_hosted_model
from summarizer.flows.parsed import agent_title


class Answer:
    def __init__(self, job: Job, page: Page) -> None:
        self.job, self.page, self.found = job, page, search.recommendation(job)
        self.pick = self.found.picks[0]
        self.picked = page.analysis.under(self.pick.applied_to(page.scenario))
        self.handover = page.handover_to(self.picked)
        self.report = self.handover.after
        self.links = self._links_under(self.pick)
        self.open_link = self.link(self.pick)

    def _links_under(self, outcome: Outcome) -> Links:
        """Make links that name the base, and add only the outcome's values that differ."""
        now = self.page.analysis.scenario
        judged = outcome.applied_to(now)
        # Flows that are taken as they ran may differ among themselves.
        flows = self.page.flows[:1] if now.base else self.page.flows
        rows = [row for f in flows for row in diff(now.deployment_of(f), judged.deployment_of(f))]
        return self.page.links.on_base(self.page.query.base).with_changes(changes_of(rows))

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
    def changes(self) -> list[ChangeRow]:
        if not self.is_outdated:
            return self.handover.changes
        before, after = self.found.current.preset, self.pick.preset
        rows = [
            ChangeRow(
                variable.name, variable.spell(before[variable]), variable.spell(after[variable])
            )
            for variable in after.changes_from(before)
        ]
        max_tokens = self.pick.max_tokens.items()
        return rows + [ChangeRow(f"max_tokens of {slot}", "", str(n)) for slot, n in max_tokens]

    @property
    def windows(self) -> list[tuple[WindowRow, str, str]]:
        """Each row of the table, with its window's name and its link."""
        rows = search.windows(self.job)
        return [(row, units.window(row.window), window_link(self.page, row.window)) for row in rows]

    @property
    def files(self) -> str:
        return self.links.query(all=1 if self.page.query.flow_ids else None)

    def link(self, outcome: Outcome) -> str:
        """To the very flows that were searched."""
        links = self._links_under(outcome)
        if self.page.rows[1:]:
            return links.to(
                "compare", column=["current", self.page.query.base], baseline=self.page.query.base
            )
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
    """Link to the recommendation for the same models, served with that window."""
    links = page.links.with_changes([Change("window", str(window))])
    is_chosen_hosted = any(map(chooses_a_hosted_model, page.scenario.changes))
    return links.to("recommend", **({"model": None} if is_chosen_hosted else {}))


def _share(part: Cost, whole: Cost) -> float:
    if whole.dollars and part.dollars is not None:
        return part.dollars / whole.dollars
    return part.tokens / max(1, whole.tokens)
