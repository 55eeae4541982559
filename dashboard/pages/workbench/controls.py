"""What the workbench's form says beside each field."""

from dataclasses import replace
from typing import NamedTuple

from propcache.api import cached_property

from dashboard.models import Tokenizer
from dashboard.state import presets
from dashboard.state.page import Page
from summarizer import units
from summarizer.chains.assumptions import NUMBERS, Number
from summarizer.deployment.sources import TYPED
from summarizer.pentagi.settings import (
    SETTINGS,
    VARIABLES,
    Preset,
    Setting,
    Variable,
    effective,
    variables_of,
)

_OWNERS = {"agent": "the agents", "assistant": "the assistant"}
_FIRST = ("last_sec_bytes", "max_bp_bytes")  # they steer the most on nearly every flow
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
    before: int  # the value on the page's base
    is_in_the_flow: bool  # the flow has a chain of this variable's role

    @property
    def label(self) -> str:
        return f"{self.variable.setting.label}, for {_OWNERS[self.variable.role]}"

    @property
    def is_changed(self) -> bool:
        return self.value != self.before

    @property
    def standing(self) -> str:
        """Say what the value comes to and where it is from, or what it was before."""
        setting = self.variable.setting
        amount = f"{units.size(self.used)}: " if setting.is_size else ""
        if not self.is_changed:
            return amount + self.source
        before = ("off", "on")[self.before] if setting.is_switch else self.before
        return f"{amount}changed from {before}"

    @property
    def idle_note(self) -> str:
        if not self.is_in_the_flow:
            return "No such chain is in this flow."
        return (
            "It does nothing here."
            if self.variable.setting.is_switch
            else "More does nothing here."
        )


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

    @property
    def rows(self) -> list[tuple[Setting, SettingField, SettingField | None]]:
        """Each setting, with the agents' field and the assistant's, if the assistant has one."""
        by_place = {(f.variable.setting, f.variable.role): f for f in self.fields}
        ordered = sorted(SETTINGS, key=lambda setting: setting.field not in _FIRST)
        return [(s, by_place[s, "agent"], by_place.get((s, "assistant"))) for s in ordered]

    @property
    def has_bad_assumption(self) -> bool:
        return "tokenizer" in self.query.errors or any(field.error for field in self.assumptions)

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
        off = next((switch.setting.label for switch in switches if not preset[switch]), "")
        typed = self.query.given.get(variable.name) or variable.spell(value)
        error = self.query.errors.get(variable.name, "")
        source = self.scenario.deployment.source_of(variable.name)
        base = variable.spell(self._untyped[variable])
        before = self.page.base_analysis.scenario.preset[variable]
        is_in_the_flow = variable.role in self._roles
        return SettingField(
            variable, value, typed, used, error, note, off, source, base, before, is_in_the_flow
        )

    @cached_property
    def _roles(self) -> set[str]:
        return {chain.role for chain in self.page.flows[0].chains}

    @property
    def assumptions(self) -> list[AssumptionField]:
        given, errors = self.query.given, self.query.errors
        return [
            AssumptionField(
                number,
                given.get(number.name, ""),
                self._standing(number.name),
                errors.get(number.name, ""),
            )
            for number in NUMBERS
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
        """The presets on offer, each with its link."""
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
