"""A finished search, as its page shows it: the options, and the changes of the chosen one."""

from dataclasses import replace

from propcache.api import cached_property

from dashboard.jobs import search
from dashboard.models import Job
from dashboard.parts import breakdown
from dashboard.parts.option_links import links_to_option, on_window
from dashboard.state.page import Page
from summarizer import units
from summarizer.advice import explanation
from summarizer.advice.bill import Bill, bill_of
from summarizer.advice.changes import ChangeRow
from summarizer.advice.options import option_rows
from summarizer.advice.recommendation import STAY, Option, WindowRow
from summarizer.analysis import notes
from summarizer.analysis.report import Report
from summarizer.deployment.models import is_hosted


class Answer:
    def __init__(self, job: Job, page: Page, chosen: str = "") -> None:
        self.job, self.page, self.found = job, page, search.recommendation(job)
        self.options = self.found.options or [Option(STAY, "", self.found.picks[0])]
        self.option = self._option_named(chosen)
        self.pick = self.option.outcome
        self.now = Report(page.analysis)
        self.picked = page.analysis.under(self.option.applied_to(page.scenario))
        self.handover = page.handover_to(self.picked)
        self.report = self.handover.after
        self.links = links_to_option(page, self.option)

    def _option_named(self, key: str) -> Option:
        """Return the chosen option, or else the advised one.

        An operator who has typed a window has asked about that window, and so stays on it.
        """
        is_typed = any(change.kind == "window" for change in self.page.scenario.changes)
        chosen = [option for option in self.options if option.key == key]
        advised = [option for option in self.options if option.reason and not is_typed]
        return (chosen or advised or self.options)[0]

    @cached_property
    def is_outdated(self) -> bool:
        """A flow may have grown since, as long as the pick is still green on it."""
        if search.is_outdated(self.job, self.page):
            return True
        is_green = self.report.verdict.state == "fits"
        return search.has_grown(self.job, self.page) and not (is_green or self.found.warning)

    # The decision

    @property
    def gain(self) -> str:
        """What there is to gain, for a run that fits already. Blank for any other."""
        if not self.now.verdict.state == self.report.verdict.state == "fits":
            return ""
        return explanation.gain(self.picked, self.page.analysis)

    @property
    def before(self) -> str:
        """The name of what the search started from."""
        return "With your changes" if self.page.scenario.changes else "Today"

    @property
    def option_rows(self) -> list[tuple[str, list[str]]]:
        return option_rows(self.options, self.page.analysis)

    @property
    def option_links(self) -> list[tuple[Option, str]]:
        return [(o, self.page.links.to("recommend", option=o.key)) for o in self.options]

    @property
    def compare_link(self) -> str:
        base = self.page.query.base
        columns = ["current", *(f"option-{option.key}" for option in self.options)][:6]
        return self.page.links.to("compare", base=base, column=columns, baseline="current")

    # The chosen option

    @property
    def warning(self) -> tuple[str, str]:
        """What is wrong and which window would do, and then why. Both are blank if it fits."""
        warning = self.found.warning if self.option.key == STAY else ""
        if warning in ("", self.report.headline):
            return "", ""
        said, mark, why = warning.partition(" would do." if self.found.would_do else ". ")
        return said + mark, why

    @property
    def explanation(self) -> str:
        if self.option.key == STAY:
            return self.found.explanation
        return explanation.gist(self.picked, self.page.analysis)

    @property
    def remarks(self) -> list[str]:
        """The cautions, and how the values do on a longer run, unless a caution has said that."""
        cautions, longer = self.report.cautions, notes.on_a_longer_run(self.picked)
        return [*cautions, longer] if longer and longer not in " ".join(cautions) else cautions

    @property
    def changes(self) -> list[ChangeRow]:
        if not self.is_outdated:
            return self.handover.changes
        before, after = self.found.current.preset, self.pick.preset
        rows = [
            ChangeRow(v.name, v.spell(before[v]), v.spell(after[v]))
            for v in after.changes_from(before)
        ]
        max_tokens = self.pick.max_tokens.items()
        return rows + [ChangeRow(f"max_tokens of {slot}", "", str(n)) for slot, n in max_tokens]

    @property
    def files(self) -> str:
        """The query of the files, the Markdown and the report."""
        return self.links.query(all=1 if self.page.query.flow_ids else None, search=self.job.pk)

    @property
    def open_link(self) -> str:
        """A link to the very flows that were searched, under the chosen option."""
        if self.page.rows[1:]:
            base = self.page.query.base
            return self.links.to("compare", column=["current", base], baseline=base)
        return replace(self.links, flow_id=self.page.rows[0].pk).to(flow=None)

    # The rest of the page

    @property
    def would_do(self) -> tuple[str, str] | None:
        window = self.found.would_do if self.option.key == STAY else None
        return (units.window(window), self._window_link(window)) if window else None

    @property
    def windows(self) -> list[tuple[WindowRow, str, str]]:
        """Each row of the table, with its window's name and its link."""
        table = self.found.table
        return [(row, units.window(row.window), self._window_link(row.window)) for row in table]

    @property
    def table_link(self) -> str:
        """A link that asks for the table of windows, unless a hosted model has its own window."""
        if any(map(is_hosted, self.page.analysis.models)):
            return ""
        return self.page.links.to("recommend", windows=1)

    def _window_link(self, window: int) -> str:
        return on_window(self.page, self.page.links, window).to("recommend")

    @cached_property
    def bill(self) -> Bill:
        return bill_of(self.page.analysis)

    @property
    def breakdowns(self) -> list[breakdown.Breakdown]:
        by_flow = breakdown.breakdowns(self.picked, self.page.analysis, self.links)
        return [table for table in by_flow if table.title == "Flow"]
