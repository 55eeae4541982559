"""What a page starts from, and the changes on top of it, each with a link that removes it."""

from typing import NamedTuple

from propcache.api import cached_property

from dashboard.state import presets
from dashboard.state.page import Page
from summarizer import units
from summarizer.deployment.differences import diff
from summarizer.deployment.query import is_assumption, label_of
from summarizer.pentagi.settings import BY_NAME


class Base(NamedTuple):
    key: str
    name: str
    link: str
    is_chosen: bool


class ListedChange(NamedTuple):
    label: str
    before: str  # blank where no one value is replaced
    value: str
    removing_link: str


class ChangeList:
    def __init__(self, page: Page, tab: str) -> None:
        self.page, self.tab, self.links = page, tab, page.links

    @property
    def bases(self) -> list[Base]:
        """Both bases, each with a link that keeps the changes."""
        query, bases = self.page.query, []
        for key, name in presets.BASES.items():
            link = self.links.to(self.tab, base=None if key == query.usual_base else key, run=None)
            bases.append(Base(key, name, link, key == query.base))
        return bases

    @property
    def base_name(self) -> str:
        return presets.BASES[presets.INSTALLED if self.page.scenario.base else presets.RAN]

    @property
    def base_note(self) -> str:
        """Say where the base's values come from."""
        page, installation = self.page, self.page.installation
        if page.query.base == presets.RAN:
            return "The record's gaps are filled from your installation or the defaults."
        if installation.row.is_stated:
            return "These are the values that the Installation page has for your PentAGI."
        if run := installation.newest_run:
            return (
                "You have not stated your installation, so it is the deployment of your newest "
                f"run, “{run.name}”."
            )
        return "Nothing is known of your installation yet, so this is the flow as it ran."

    @cached_property
    def changes(self) -> list[ListedChange]:
        query, listed = self.page.query, []
        if query.preset:
            link = self.links.to(self.tab, preset=None)
            listed.append(ListedChange("Preset", "", query.preset.name, link))
        for name, value in query.typed.items():
            link = self.links.to(self.tab, **{name: None})
            label = label_of(name) + (" (an assumption)" if is_assumption(name) else "")
            listed.append(ListedChange(label, self._before(name), units.one_line(value, 80), link))
        if query.tokenizer:
            link = self.links.to(self.tab, tokenizer=None)
            listed.append(ListedChange("Tokenizer", "", query.tokenizer.name, link))
        return listed

    def _before(self, name: str) -> str:
        """Return the base's value, if all that the change replaces had the same."""
        scenario = self.page.analysis.scenario
        base = scenario.base_of(scenario.lead)
        if variable := BY_NAME.get(name):
            return variable.spell(base.settings[variable])
        kind, _, subject = name.partition(".")
        rows = [row for row in diff(base, scenario.deployment) if row.kind == kind]
        of_subject = [row for row in rows if subject in row.slots] or rows
        values = {row.before for row in of_subject}
        return values.pop() if len(values) == 1 else ""

    @property
    def reset_link(self) -> str:
        return self.links.with_values({}).to(self.tab, tokenizer=None)
