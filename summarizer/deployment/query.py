"""Reads named values, from a URL or from a command's options, as changes and assumptions."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, NamedTuple

from summarizer import limits, units
from summarizer.chains.assumptions import NUMBERS, Assumptions, Number
from summarizer.deployment.changes import (
    BY_MODEL,
    OF_FILES_ONLY,
    UNKNOWN,
    Change,
    in_order,
    is_change_name,
    parse_prices,
    spell_prices,
)
from summarizer.deployment.changes import label_of as label_of_change
from summarizer.deployment.models import HOSTED, OWN
from summarizer.deployment.refusals import OTHER, SIZE
from summarizer.deployment.servers import SERVERS
from summarizer.deployment.sources import TYPED
from summarizer.errors import InputError
from summarizer.pentagi import catalogue, releases
from summarizer.pentagi import model_names as lookup
from summarizer.pentagi.settings import BY_NAME

_SWITCHES = {"true": True, "1": True, "on": True, "false": False, "0": False}
_MOST_ABOUT_MODELS = 200
_NUMBERS = {number.name: number for number in NUMBERS}
_LABELS = {number.name: number.label for number in NUMBERS} | {
    "also": "Added model",
    "flow": "Flows",
}


class ReadValues(NamedTuple):
    """A bad value is left out, and has its message in `errors`."""

    changes: list[Change]
    assumptions: Assumptions
    errors: dict[str, str]  # by name


def read_values(
    values: Mapping[str, str], own_models: Collection[str] = (), source: str = TYPED
) -> ReadValues:
    """Check each value. `own_models` are the names of those that the operator is known to serve."""
    given = {name: text.strip() for name, text in values.items() if is_scenario_param(name)}
    given = {name: text for name, text in given.items() if text}
    about_models = [name for name in given if name.partition(".")[0] in BY_MODEL]
    errors = dict.fromkeys(about_models[_MOST_ABOUT_MODELS:], "Too many models are named.")
    changes, assumed = [], dict[str, Any]()
    for name, text in given.items():
        try:
            if name in errors:
                continue
            if is_assumption(name):
                assumed[name] = (
                    _switch(text) if name == "restore" else _number(_NUMBERS[name], text)
                )
            elif name == "model":
                changes.append(Change(name, _model(given, own_models), source))
            elif (value := _checked(name, text)) is not None:
                changes.append(Change(name, value, source))
        except InputError as error:
            errors[name] = str(error)
    return ReadValues(in_order(changes), Assumptions(**assumed), errors)


def is_assumption(name: str) -> bool:
    return name in _NUMBERS or name == "restore"


def is_scenario_param(name: str) -> bool:
    """Tell whether a query's name is that of a change or of an assumption."""
    return is_assumption(name) or (is_change_name(name) and name not in OF_FILES_ONLY)


def label_of(name: str) -> str:
    """Return what a page calls the field of that name."""
    return _LABELS.get(name) or label_of_change(name)


def _checked(name: str, text: str) -> str | None:
    """Return a change's value in its plain spelling, or None if it changes nothing."""
    kind = name.partition(".")[0]
    if variable := BY_NAME.get(kind):
        return variable.spell(variable.parse(text))
    if text.lower() == UNKNOWN and kind not in ("model", "max_tokens"):
        # That is also how Django's own select spells a switch that is not given.
        return None if kind in ("guard", "in_pages", "refusal") else UNKNOWN
    return _SPELLERS[kind](text)


def _model(given: Mapping[str, str], own_models: Collection[str]) -> str:
    """Read the model of all agents. With its window, any name will do for one's own model."""
    name = units.one_line(given["model"])
    try:
        return model_key(name, own_models)
    except InputError:
        has_window = "window" in given or f"window.{name}" in given
        if has_window and lookup.may_be_served(name, model_choices(own_models)):
            return OWN + name.removeprefix(OWN)
        raise


def model_choices(own_models: Collection[str]) -> list[str]:
    return [*(OWN + name for name in own_models), *catalogue.PROVIDERS, *catalogue.MODELS]


def model_key(name: str, own_models: Collection[str]) -> str:
    """Find the model that is meant. Its provider may be left out where only one has that name."""
    keys = model_choices(own_models)
    if name in own_models and name not in keys:
        return OWN + name
    match lookup.matches(name, keys):
        case [key]:
            return key
        case [_, *_] as several:
            raise InputError(f"Which one: {' or '.join(several)}?")
    close = lookup.suggestions(name[:100], keys)
    hint = f"Did you mean {' or '.join(close)}? " if close else ""
    raise InputError(
        f"The catalogue has no model “{units.one_line(name, 60)}”. {hint}For a model that you "
        "serve yourself, give the window that it is served with."
    )


def _model_of_a_slot(text: str) -> str:
    provider = text.removeprefix(HOSTED).partition("/")[0]
    if text.startswith(HOSTED) and provider not in catalogue.PROVIDERS:
        raise InputError(f"PentAGI's providers are {', '.join(catalogue.PROVIDERS)}.")
    return units.one_line(text)


def parse_window(text: str) -> int:
    tokens = units.parse_tokens(text)
    if tokens is None:
        raise InputError("Give a number of tokens, such as 32768 or 32K.")
    if not 1 <= tokens <= limits.NUMBER.most:
        raise InputError(f"It must be from 1 to {limits.NUMBER.amount}.")
    return tokens


def _tokens(text: str) -> str:
    return str(parse_window(text))


def _guard(text: str) -> str:
    """Read a guard: on, off, or the window that PentAGI knows if that is not the one served."""
    is_a_window = text.lower() not in _SWITCHES and units.parse_tokens(text)
    return _tokens(text) if is_a_window else _on_or_off(text)


def _number(number: Number, text: str) -> float:
    try:
        value = units.parse_tokens(text) if number.is_whole else float(text)
    except ValueError:
        value = None
    if value is None or not number.least <= value <= number.most:
        kind = "a whole number" if number.is_whole else "a number"
        raise InputError(f"It must be {kind} from {number.least:,} to {number.most:,}.")
    return value


def _switch(text: str) -> bool | None:
    if text.lower() not in (*_SWITCHES, UNKNOWN):
        raise InputError("Write true or false.")
    return _SWITCHES.get(text.lower())


def _on_or_off(text: str) -> str:
    return str(_switch(text)).lower()


def _one_of(choices: Collection[str], text: str) -> str:
    if text.lower() not in choices:
        raise InputError(f"It must be one of {', '.join(choices)}.")
    return text.lower()


_SPELLERS: dict[str, Callable[[str], str]] = {
    "pentagi": lambda text: releases.NAMES[_one_of(releases.NAMES, text)].key,
    "prefix": units.one_line,
    "reasoning": _on_or_off,
    "model": _model_of_a_slot,
    "in_pages": _on_or_off,
    "server": partial(_one_of, SERVERS),
    "window": _tokens,
    "guard": _guard,
    "tokens_a_minute": _tokens,
    "trained_length": _tokens,
    "parallel_slots": _tokens,
    "refusal": partial(_one_of, (SIZE, OTHER)),
    "price": lambda text: spell_prices(parse_prices(text)),
    "max_tokens": lambda text: text if text in ("none", "default") else _tokens(text),
}
