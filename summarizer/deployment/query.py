"""A scenario from named values, and back. They come from a URL, or from a command's options."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import astuple, replace
from functools import partial
from typing import NamedTuple, TypeVar, cast

from summarizer import limits, units
from summarizer.chains.assumptions import NUMBERS, Assumptions, Number
from summarizer.deployment.files import without_overruled
from summarizer.deployment.installation import Installation
from summarizer.deployment.lineup import ALL, Lineup, MaxTokens, SlotChoice
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.servers import SERVERS
from summarizer.errors import InputError
from summarizer.pentagi import catalogue, releases
from summarizer.pentagi import model_names as lookup
from summarizer.pentagi.catalogue import SLOTS, Prices
from summarizer.pentagi.settings import BY_NAME, VARIABLES, Preset

T = TypeVar("T")
Params = dict[str, str]

_SWITCHES = {"true": True, "1": True, "on": True, "false": False, "0": False}
_SLOT_PARTS = ("model", "max_tokens", "price")
_MOST_WINDOWS = 50
_NAMES = {
    *(*_SLOT_PARTS, "window", "guard", "server", "reasoning", "prefix", "pentagi", "restore"),
    *("tokens_a_minute", "in_pages"),
    *(each.name for each in VARIABLES),
    *(each.name for each in NUMBERS),
}
_LABELS = {number.name: number.label for number in NUMBERS} | {
    "pentagi": "PentAGI's release",
    "tokens_a_minute": "Tokens a minute",
    "in_pages": "Provider made in PentAGI's pages",
    "also": "Added model",
    "flow": "Flows",
}


class ParsedQuery(NamedTuple):
    scenario: Scenario  # a bad value counts as not given
    errors: dict[str, str]  # by name


class _Reader:
    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = values
        self.errors: dict[str, str] = {}

    def read(self, name: str, parse: Callable[[str], T]) -> T | None:
        text = self.values.get(name, "").strip()
        try:
            return parse(text) if text else None
        except InputError as error:
            self.errors[name] = str(error)
            return None


def parse_scenario(
    values: Mapping[str, str], installation: Installation | None = None
) -> ParsedQuery:
    reader, installation = _Reader(values), installation or Installation()
    settings = {each.name: reader.read(each.name, each.parse) for each in VARIABLES}
    numbers = {each.name: reader.read(each.name, partial(_number, each)) for each in NUMBERS}
    scenario = Scenario(
        Preset.of_some({name: value for name, value in settings.items() if value is not None}),
        _lineup(reader, installation.choices),
        Assumptions(**numbers, restore=reader.read("restore", _switch)),  # type: ignore[arg-type]
        reader.read("pentagi", _release),
        installation=installation,
    )
    return ParsedQuery(scenario, reader.errors)


def _lineup(reader: _Reader, keys: list[str]) -> Lineup:
    slots = {
        slot: SlotChoice(
            reader.read(f"model.{slot}", units.one_line) or "",
            reader.read(f"max_tokens.{slot}", _max_tokens),
            reader.read(f"price.{slot}", _prices),
        )
        for slot in (ALL, *SLOTS)
    }
    named = [name for name in reader.values if name.startswith("window.")][:_MOST_WINDOWS]
    windows = {name.removeprefix("window."): reader.read(name, parse_window) for name in named}
    server = reader.read("server", partial(_one_of, [*SERVERS]))
    window, choice = (
        reader.read("window", parse_window),
        reader.read("model", partial(model_key, keys=keys)),
    )
    name = units.one_line(reader.values.get("model", ""))
    if not choice and (window or windows.get(name)) and lookup.may_be_served(name, keys):
        reader.errors.pop("model", None)  # with its window, a name is all that is needed
        slots = {slot: replace(its, model="") for slot, its in slots.items()}
        slots[ALL] = replace(slots[ALL], model=name)
    lineup = Lineup(
        choice or "",
        {slot: its for slot, its in slots.items() if its != SlotChoice()},
        window,
        {model: tokens for model, tokens in windows.items() if tokens},
        bool(reader.read("guard", _switch)),
        server,
        reasoning=reader.read("reasoning", _switch),
        prefix=reader.read("prefix", units.one_line) or "",
        tokens_a_minute=reader.read("tokens_a_minute", parse_window),
        in_pages=reader.read("in_pages", _switch),
    )
    return without_overruled(lineup)


def overlaid(base: Params, typed: Params) -> Params:
    """A value that is typed for all agents takes the place of each agent's own."""
    replaced = {name.partition(".")[0] for name in typed if name.endswith(f".{ALL}")}
    replaced |= {"window", "guard"} if "window" in typed else set()
    if "model" in typed:
        replaced |= {"model", "price"}
    if typed.get("model", "").partition("/")[0] in catalogue.PROVIDERS:
        replaced |= {"window", "guard", "server", "reasoning", "prefix"}
    if "window" in typed and base.get("model", "").partition("/")[0] in catalogue.PROVIDERS:
        replaced |= {"model", "price"}
    return {k: v for k, v in base.items() if k.partition(".")[0] not in replaced} | typed


def is_scenario_param(name: str) -> bool:
    return name.partition(".")[0] in _NAMES


def label_of(name: str) -> str:
    """What a page calls the field."""
    part, _, subject = name.partition(".")
    if subject:
        return f"{part} of {units.one_line(subject, 60)}"
    return _LABELS.get(name, name if name.isupper() else name.capitalize())


def model_key(name: str, keys: list[str]) -> str:
    """The provider may be left out where only one has a model of that name."""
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


def parse_window(text: str) -> int:
    tokens = units.parse_tokens(text)
    if tokens is None:
        raise InputError("Give a number of tokens, such as 32768 or 32K.")
    if not 1 <= tokens <= limits.NUMBER.most:
        raise InputError(f"It must be from 1 to {limits.NUMBER.amount}.")
    return tokens


def _max_tokens(text: str) -> MaxTokens:
    return cast(MaxTokens, text) if text in ("none", "default") else parse_window(text)


def _number(number: Number, text: str) -> float:
    try:
        value = units.parse_tokens(text) if number.is_whole else float(text)
    except ValueError:
        value = None
    if value is None or not number.least <= value <= number.most:
        kind = "a whole number" if number.is_whole else "a number"
        raise InputError(f"It must be {kind} from {number.least:,} to {number.most:,}.")
    return value


def _prices(text: str) -> Prices:
    try:
        given = [float(each) if each else None for each in text.split(",")]
    except ValueError:
        given = []
    match given:
        case [float(read), float(written), *cache] if len(cache) <= 2:
            if all(0 <= (each or 0) < math.inf for each in given):
                return Prices(read, written, *cache)
    raise InputError("Give dollars for a million tokens: input,output[,cache read,cache write].")


def _switch(text: str) -> bool | None:
    if text.lower() not in (*_SWITCHES, "unknown"):  # as Django's own select spells "not given"
        raise InputError("Write true or false.")
    return _SWITCHES.get(text.lower())


def _release(text: str) -> str:
    return releases.NAMES[_one_of([*releases.NAMES], text)].key


def _one_of(choices: list[str], text: str) -> str:
    if text.lower() not in choices:
        raise InputError(f"It must be one of {', '.join(choices)}.")
    return text.lower()


def scenario_params(scenario: Scenario) -> Params:
    """The shortest query that gives this scenario."""
    typed = {name: str(value).lower() for name, value in scenario.typed.given().items()}
    return models_params(scenario) | preset_params(scenario.preset) | typed


def preset_params(preset: Preset) -> Params:
    return {name: BY_NAME[name].spell(value) for name, value in preset.given().items()}


def models_params(scenario: Scenario) -> Params:
    """All of a deployment but its 14 settings."""
    lineup = scenario.lineup
    params = {
        "model": lineup.choice,
        "window": lineup.window,
        **{f"window.{model}": window for model, window in lineup.windows.items()},
        "guard": "true" if lineup.guard and (lineup.window or lineup.windows) else None,
        "server": lineup.server,
        "reasoning": None if lineup.reasoning is None else str(lineup.reasoning).lower(),
        "prefix": lineup.prefix,
        "tokens_a_minute": lineup.tokens_a_minute,
        "in_pages": None if lineup.in_pages is None else str(lineup.in_pages).lower(),
        "pentagi": scenario.pentagi,
    }
    spelled = {slot: _spelled(lineup.slot(slot)) for slot in (ALL, *SLOTS)}
    for index, part in enumerate(_SLOT_PARTS):
        values = {slot: spelled[slot][index] for slot in SLOTS}
        shared = spelled[ALL][index]
        # The model of all is the .env's, and the next .env must not replace the YAML's.
        if all(values.values()) and part != "model":
            shared = Counter(values.values()).most_common(1)[0][0]
        params[f"{part}.{ALL}"] = shared
        params |= {f"{part}.{slot}": value for slot, value in values.items() if value != shared}
    return {name: str(value) for name, value in params.items() if value}


def _spelled(choice: SlotChoice) -> tuple[str, str, str]:
    prices = astuple(choice.prices) if choice.prices else ()
    price = ",".join("" if each is None else f"{each:g}" for each in prices).rstrip(",")
    return choice.model, str(choice.max_tokens or ""), price
