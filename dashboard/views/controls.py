"""What the workbench's form says beside each field."""

from typing import Any
from urllib.parse import urlencode

from dashboard.forms.pages import BUILT_IN_PRESET
from dashboard.models import SavedPreset, Tokenizer
from dashboard.state import State, preset_params
from summarizer.assumptions import NUMBERS, Number
from summarizer.settings import DEFAULT_PRESET, ROLES, Variable, effective, variables_of

_TITLES = {"agent": "Agents", "assistant": "Assistant"}


def controls(state: State) -> dict[str, Any]:
    presets = [(BUILT_IN_PRESET, DEFAULT_PRESET)]
    presets += [(saved.name, saved.preset) for saved in SavedPreset.objects.all()]
    in_use = {chain.role for chain in state.chains}
    return {
        "groups": [
            {
                "role": role,
                "title": _TITLES[role],
                "in_use": role in in_use,
                "fields": [_setting(state, variable) for variable in variables_of(role)],
            }
            for role in ROLES
        ],
        "assumptions": [_assumption(state, number) for number in NUMBERS],
        "restore": _restore(state),
        "presets": [
            {"name": name, "query": urlencode(preset_params(each))} for name, each in presets
        ],
        "preset_name": next((name for name, each in presets if each == state.scenario.preset), ""),
        "tokenizers": Tokenizer.objects.defer("definition"),
    }


def _setting(state: State, variable: Variable) -> dict[str, Any]:
    preset, setting = state.scenario.preset, variable.setting
    settings = preset.of(variable.role)
    value, used = preset[variable], getattr(effective(settings), setting.field)
    note = ""
    if value != used:
        note = f"For zero or less, PentAGI takes the agents' default, {used}."
    elif setting.installer_range and not variable.in_range(value):
        note = "Outside the installer's range of {} to {}, but PentAGI accepts it.".format(
            *setting.installer_range
        )
    switch = next(
        (v for v in variables_of(variable.role) if v.setting.field == setting.needs), None
    )
    return {
        "name": variable.name,
        "setting": setting,
        "value": value,
        "typed": state.query.get(variable.name) or variable.spell(value),
        "used": used,
        "default": variable.spell(variable.default),
        "is_changed": value != variable.default,
        "error": state.form[variable.name].errors,
        "note": note,
        "switched_off_by": switch.name if switch and not preset[switch] else "",
    }


def _assumption(state: State, number: Number) -> dict[str, Any]:
    value, source = number.assumed, "assumed"
    if state.selected:
        value, source = state.scenario.assumption(number.name, state.selected.chain)
        if number.assumed is None and source == "assumed":
            source = f"assumed for {state.selected.chain.agent}"
    return {
        "number": number,
        "typed": state.query.get(number.name, ""),
        "value": value,
        "source": source,
        "error": state.form[number.name].errors,
    }


def _restore(state: State) -> str:
    if not state.selected:
        return ""
    value, source = state.scenario.assumption("restore", state.selected.chain)
    return f"{'on' if value else 'off'}, {source} for {state.selected.chain.agent}"
