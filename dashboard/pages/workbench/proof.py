"""A flow's proof: its bill, and the settings that it ran with beside the page's own."""

from dataclasses import replace
from typing import NamedTuple

from dashboard.state import presets
from dashboard.state.page import Page
from summarizer.analysis.verification import Verification
from summarizer.flows.settings_used.ranges import shown
from summarizer.pentagi.settings import DEFAULT_PRESET, VARIABLES


class SettingRow(NamedTuple):
    name: str
    ran_with: str
    is_touched: bool
    current: str
    is_ruled_out: bool


class Proof:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.preset = page.scenario.preset
        self.found = Verification(page.flows)

    @property
    def is_edited(self) -> bool:
        return self.preset != DEFAULT_PRESET

    @property
    def answer(self) -> str:
        name = "the current settings" if self.is_edited else presets.DEFAULTS
        return self.found.answer(self.preset, name)

    @property
    def tone(self) -> str:
        if not self.found.is_explained:
            return "unsure"
        return "good" if self.found.reproduces(self.preset) else "bad"

    @property
    def as_it_ran_link(self) -> str | None:
        for named in presets.as_it_ran(self.page.flows):
            scenario = replace(self.page.scenario, preset=named.preset)
            return self.page.links.under(scenario).to(preset=named.key)
        return None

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
