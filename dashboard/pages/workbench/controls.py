"""What the workbench's form says beside each field."""

from functools import cached_property
from typing import NamedTuple

from dashboard.models import Tokenizer
from dashboard.state import presets
from dashboard.state.links import encoded
from dashboard.state.page import Page
from summarizer.analysis.idle import idle_variables
from summarizer.chains.assumptions import NUMBERS, Number
from summarizer.deployment.query import preset_params
from summarizer.pentagi.settings import ROLES, Role, Variable, effective, variables_of

_TITLES = {"agent": "Agents", "assistant": "Assistant"}
_UNSET = {"bytes_per_token": "By the kind of text", "max_result_bytes": "No limit"}


class SettingField(NamedTuple):
    variable: Variable
    value: int
    typed: str
    used: int
    error: str
    note: str
    switched_off_by: str

    @property
    def default(self) -> str:
        return self.variable.spell(self.variable.default)

    @property
    def is_changed(self) -> bool:
        return self.value != self.variable.default


class RoleTab(NamedTuple):
    role: Role
    title: str
    in_use: bool
    is_open: bool
    fields: list[SettingField]


class AssumptionField(NamedTuple):
    number: Number
    typed: str
    standing: str  # its value, and where that came from
    error: str


class PresetOption(NamedTuple):
    key: str
    name: str
    is_selected: bool
    values: str  # as a query
    link: str  # for a whole deployment, which changes more than the 14 fields


class Controls:
    def __init__(self, page: Page) -> None:
        self.page, self.query, self.scenario = page, page.query, page.scenario
        self.selected = page.selection.result

    @cached_property
    def tabs(self) -> list[RoleTab]:
        in_use = {each.chain.role for each in self.page.analysis.chains}
        shown = self.selected.chain.role if self.selected else ROLES[0]
        return [
            RoleTab(
                role,
                _TITLES[role],
                role in in_use,
                role == shown,
                [self._setting(each) for each in variables_of(role)],
            )
            for role in ROLES
        ]

    @cached_property
    def idle(self) -> set[str]:
        """It takes replays of its own, so after a change the page asks for it last."""
        return idle_variables(self.page.analysis)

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
        return SettingField(variable, value, typed, used, error, note, off)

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

    @cached_property
    def presets(self) -> list[PresetOption]:
        offered = presets.offered(self.page.flows)
        chosen = presets.in_use(offered, self.scenario, self.query.given.get("preset", ""))
        links = self.page.links
        return [
            PresetOption(
                each.key,
                each.name,
                each is chosen,
                encoded(preset_params(each.preset)),
                links.under(each.applied_to(self.scenario)).to(preset=each.key)
                if each.models_query
                else "",
            )
            for each in offered
            if not (each.models_query and each.problem(self.scenario))
        ]

    @property
    def preset_name(self) -> str:
        return next((each.name for each in self.presets if each.is_selected), "")

    @property
    def tokenizers(self) -> list[Tokenizer]:
        return [*Tokenizer.objects.defer("definition")]

    @property
    def kept_fields(self) -> list[tuple[str, str]]:
        fields = self.page.links.hidden_fields()
        return [field for field in fields if field[0] in ("flow", "column", "baseline", "run")]
