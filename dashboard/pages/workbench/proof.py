"""How a flow ran: its deployment, its bill, and its settings beside the page's own."""

from typing import NamedTuple

from dashboard.state.page import Page
from summarizer.analysis.stated import stated_values
from summarizer.analysis.verification import NO_RECORD, Verification
from summarizer.deployment.sources import AS_IT_RAN
from summarizer.flows.settings_used.ranges import shown
from summarizer.pentagi.settings import VARIABLES


class SettingRow(NamedTuple):
    name: str
    ran_with: str
    is_touched: bool
    current: str
    is_ruled_out: bool


class Proof:
    no_record = NO_RECORD

    def __init__(self, page: Page) -> None:
        self.preset = page.analysis.scenario.preset
        self.found = Verification(page.flows)
        self.stated = [e for e in stated_values(page.analysis.as_it_ran) if AS_IT_RAN in e.source]

    @property
    def answer(self) -> str:
        return self.found.answer(self.preset, "this page's settings")

    @property
    def rows(self) -> list[SettingRow]:
        found, wrong = self.found, self.found.ruled_out(self.preset)
        return [
            SettingRow(
                variable.name,
                found.told(variable),
                found.is_touched(variable),
                shown(variable, self.preset[variable]),
                variable in wrong,
            )
            for variable in VARIABLES
        ]
