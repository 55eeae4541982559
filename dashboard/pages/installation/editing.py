"""The installation as a form's values, and a form's edits as changes to it."""

from collections.abc import Iterable, Mapping

from summarizer import units
from summarizer.deployment.changes import (
    ALL,
    UNKNOWN,
    Change,
    as_values,
    of_settings,
    spell_prices,
)
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.models import OWN, is_hosted
from summarizer.deployment.query import is_scenario_param, model_choices, read_values
from summarizer.pentagi import catalogue
from summarizer.pentagi import model_names as lookup
from summarizer.pentagi.catalogue import SLOTS
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.settings import BY_NAME


def shown_values(deployment: Deployment) -> dict[str, str]:
    """Fill the form. A value that all agents share stands once, and any other by its slot."""
    provider, release, slots = deployment.provider, deployment.release, deployment.slots
    own = [slot.model for slot in slots.values() if not is_hosted(slot.model)]
    shown = as_values(of_settings(deployment.settings)) | {
        "model": _model_of_all(deployment),
        "window": _shared(units.window(model.window) if model.window else "" for model in own),
        "guard": _shared(str(bool(m.guard_window)).lower() if m.window else "" for m in own),
        "server": _shared(model.server or "" for model in own),
        "tokens_a_minute": _shared(str(s.model.tokens_a_minute or "") for s in slots.values()),
        "pentagi": release.key if release.is_stated else "",
        "reasoning": "" if provider.reasoning is None else str(provider.reasoning).lower(),
        "in_pages": str(provider.in_pages).lower(),
        "prefix": provider.prefix,
    }
    max_tokens = {name: str(slot.max_tokens).replace("default", "") for name, slot in slots.items()}
    shown[f"max_tokens.{ALL}"] = _shared(max_tokens.values())
    for name, slot in slots.items():
        prices = None if slot.model.is_listed else slot.model.prices
        shown[f"model.{name}"] = "" if shown["model"] else name_of(slot.model)
        shown[f"max_tokens.{name}"] = "" if shown[f"max_tokens.{ALL}"] else max_tokens[name]
        shown[f"price.{name}"] = spell_prices(prices) if prices else ""
    return shown


def _shared(values: Iterable[str]) -> str:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else ""


def _model_of_all(deployment: Deployment) -> str:
    """Name the one model, or the provider whose default models these are."""
    models = {name: slot.model for name, slot in deployment.slots.items()}
    provider = models[SLOTS[0]].provider
    if provider in catalogue.PROVIDERS:
        defaults = catalogue.default_slots(provider)
        if all(model.label == f"{provider}/{defaults[name][0]}" for name, model in models.items()):
            return provider
    return _shared(model.label for model in models.values())


def edited_changes(
    given: Mapping[str, str], shown: Mapping[str, str], deployment: Deployment
) -> tuple[list[Change], dict[str, str]]:
    """Read only the fields that were edited, so that nothing else can change. Also their errors."""
    sent = {name: text.strip() for name, text in given.items() if is_scenario_param(name)}
    edited = {
        name: text or _emptied(name) for name, text in sent.items() if text != shown.get(name, "")
    }
    if "window" in edited and sent.get("guard", shown.get("guard")) == "true":
        edited["guard"] = "true"  # it moves with its window
    return typed_changes(edited, deployment)


def _emptied(name: str) -> str:
    """Return the value that an emptied field stands for. An emptied model changes nothing."""
    if variable := BY_NAME.get(name):
        return variable.spell(variable.default)
    defaults = {"model": "", "max_tokens": "default", "guard": "false", "in_pages": "false"}
    return defaults.get(name.partition(".")[0], UNKNOWN)


def typed_changes(
    given: Mapping[str, str], deployment: Deployment
) -> tuple[list[Change], dict[str, str]]:
    """Read values for an installation, whose model may be any name that its server knows."""
    values, own = dict(given), set(deployment.own_models)
    name, keys = values.get("model", "").strip().removeprefix(OWN), model_choices(())
    # With a window or a server it is their own model, and a hosted namesake is not meant.
    is_served = values.get("window") or values.get("server") or lookup.may_be_served(name, keys)
    if name and name not in keys and is_served:
        own.add(name)
    changes, _, errors = read_values(values, own)
    return changes, errors
