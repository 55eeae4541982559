"""What the workbench's form says beside each field."""

from dataclasses import replace
from typing import NamedTuple

from propcache.api import cached_property

from dashboard.models import Tokenizer
from dashboard.state import presets
from dashboard.state.page import Page
from summarizer.chains.assumptions import NUMBERS, Number
from summarizer.deployment.sources import TYPED
from summarizer.pentagi.settings import ROLES, VARIABLES, Preset, Variable, effective, variables_of

_TITLES = {"agent": "Agents", "assistant": "Assistant"}
_MAIN = ("last_sec_bytes", "max_bp_bytes")
_UNSET = {"bytes_per_token": "By the kind of text", "max_result_bytes": "No limit"}


class SettingField(NamedTuple):
    variable: Variable
    value: int
    typed: str
    used: int
    error: str
    note: str
    switched_off_by: str
    source: str
    base: str  # the value with nothing typed


class AssumptionField(NamedTuple):
    number: Number
    typed: str
    standing: str  # its value, and where that came from
    error: str


class Controls:
    def __init__(self, page: Page) -> None:
        self.page, self.query, self.scenario = page, page.query, page.analysis.scenario
        self.selected = page.selection.result

    @cached_property
    def fields(self) -> list[SettingField]:
        return [*map(self._setting, VARIABLES)]

    @cached_property
    def main(self) -> list[SettingField]:
        """The two that steer the most of this flow."""
        roles = {chain.role for chain in self.page.flows[0].chains} or {ROLES[0]}
        its = [each for each in self.fields if each.variable.role in roles]
        return [each for field in _MAIN for each in its if each.variable.setting.field == field][:2]

    @property
    def others(self) -> list[tuple[str, list[SettingField]]]:
        rest = [each for each in self.fields if each not in self.main]
        return [(_TITLES[role], [f for f in rest if f.variable.role == role]) for role in ROLES]

    @property
    def has_folded_error(self) -> bool:
        return any(each.error for each in self.fields if each not in self.main)

    @property
    def has_bad_assumption(self) -> bool:
        return "tokenizer" in self.query.errors or any(each.error for each in self.assumptions)

    @cached_property
    def _untyped(self) -> Preset:
        of_preset = tuple(change for change in self.scenario.changes if change.source != TYPED)
        return replace(self.scenario, changes=of_preset).preset

    def _setting(self, variable: Variable) -> SettingField:
        preset, setting = self.scenario.preset, variable.setting
        value, used = preset[variable], getattr(effective(preset.of(variable.role)), setting.field)
        note = ""
        if value != used:
            note = f"For zero or less, PentAGI takes the agents' default, {used}."
        elif setting.installer_range and not variable.in_range(value):
            note = "Outside the installer's range of {} to {}, but PentAGI accepts it.".format(
                *setting.installer_range
            )
        switches = (v for v in variables_of(variable.role) if v.setting.field == setting.needs)
        off = next((switch.name for switch in switches if not preset[switch]), "")
        typed = self.query.given.get(variable.name) or variable.spell(value)
        error = self.query.errors.get(variable.name, "")
        source = self.scenario.deployment.source_of(variable.name)
        base = variable.spell(self._untyped[variable])
        return SettingField(variable, value, typed, used, error, note, off, source, base)

    @property
    def assumptions(self) -> list[AssumptionField]:
        given, errors = self.query.given, self.query.errors
        return [
            AssumptionField(
                each, given.get(each.name, ""), self._standing(each.name), errors.get(each.name, "")
            )
            for each in NUMBERS
        ]

    @property
    def restore(self) -> str:
        return self._standing("restore")

    def _standing(self, name: str) -> str:
        if not self.selected:
            return ""
        value, source = self.scenario.assumption(name, self.selected.flow, self.selected.chain)
        if value is None and source == "measured":
            ratio = self.selected.chain.measured.bytes_per_token
            return f"{_UNSET[name]}. As one ratio, it would be {ratio}, measured."
        if value is None:
            return f"{_UNSET[name]}."
        if name in ("tool_bytes", "restore") and source != "typed":
            source += f" for {self.selected.chain.agent}"
        shown = ("Off", "On")[value] if isinstance(value, bool) else round(value, 2)
        return f"{shown}, {source}."

    @property
    def presets(self) -> list[tuple[presets.NamedPreset, str]]:
        """Each with its link."""
        links, typed = self.page.links, self.query.typed
        return [
            (preset, links.with_values(preset.over(typed)).to()) for preset in presets.offered()
        ]

    @property
    def without_preset(self) -> str:
        return self.page.links.to(preset=None)

    @property
    def tokenizers(self) -> list[Tokenizer]:
        return [*Tokenizer.objects.defer("definition")]

    @property
    def kept_fields(self) -> list[tuple[str, str]]:
        fields = self.page.links.hidden_fields()
        return [
            field for field in fields if field[0] in ("base", "flow", "column", "baseline", "run")
        ]
