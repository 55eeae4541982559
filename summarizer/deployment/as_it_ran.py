"""The deployment that a flow's own record shows.

Where the record is silent, the operator's stated installation may fill in, but only with whole
things: a served model of the same name, or all the settings together. Anything else is PentAGI's
default, and a window has none.
"""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from summarizer.deployment import servers
from summarizer.deployment.deployment import Deployment, MaxTokens, Provider, Slot
from summarizer.deployment.models import hosted_model, is_hosted
from summarizer.deployment.record import Record
from summarizer.deployment.refusals import SIZE, answer_about
from summarizer.deployment.sources import AS_IT_RAN, DEFAULT, INSTALLATION
from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import SLOTS, Model
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.settings import BY_NAME, Preset
from summarizer.record.run_log import ModelName


class _Sourced(NamedTuple):
    slot: Slot
    sources: dict[str, str]  # by kind of value, for those that the record did not give


def as_it_ran(record: Record, stated: Deployment) -> Deployment:
    """Build a flow's deployment. `stated` is what the operator has said of their installation."""
    settings, sources = _settings(record, stated)
    release = record.release or stated.release
    if not (record.release and record.release.is_stated) and stated.release.is_stated:
        release, sources["pentagi"] = stated.release, INSTALLATION
    slots = {}
    for name in SLOTS:
        slots[name], told = _slot(record, name, record.model_in(name), stated)
        sources |= {f"{kind}.{name}": source for kind, source in told.items()}
    in_use = {slot.model.label for slot in slots.values() if not is_hosted(slot.model)}
    spare = {name: model for name, model in stated.own_models.items() if name not in in_use}
    provider = _provider(record, slots, stated)
    return Deployment(settings, slots, release, provider, spare, stated.answers, AS_IT_RAN, sources)


def with_slot_as_it_ran(
    deployment: Deployment, record: Record, slot: str, ran_on: ModelName, stated: Deployment
) -> Deployment:
    """Give one slot the model that some chain ran on, as an assistant may have its own."""
    found, told = _slot(record, slot, ran_on, stated)
    others = {k: source for k, source in deployment.sources.items() if not k.endswith(f".{slot}")}
    sources = others | {f"{kind}.{slot}": source for kind, source in told.items()}
    return replace(deployment, slots={**deployment.slots, slot: found}, sources=sources)


def _settings(record: Record, stated: Deployment) -> tuple[Preset, dict[str, str]]:
    if stated.origin == INSTALLATION and not record.ruled_out(stated.settings):
        return stated.settings, dict.fromkeys(BY_NAME, INSTALLATION)
    untold = BY_NAME.keys() - record.settings.keys()
    return Preset.from_values(record.settings), dict.fromkeys(untold, DEFAULT)


def _slot(record: Record, slot: str, ran_on: ModelName, stated: Deployment) -> _Sourced:
    model = _recorded_model(record, ran_on)
    sources: dict[str, str] = {}
    # A refusal that states the window is the record's last word on that model.
    installed = None if record.window(ran_on.name) else _installed_model(model, slot, stated)
    max_tokens: MaxTokens = record.max_tokens(slot, ran_on.name) or "default"
    if installed and installed.window and _is_said_to_have_overflowed(record, ran_on, stated):
        model = replace(
            model, window=None
        )  # the limit that they were asked for beats the catalogue
    if installed is None or installed.window != (model.window or installed.window):
        return _Sourced(Slot(model, max_tokens), sources)
    if max_tokens == "default":
        in_slot = stated.slots[slot]
        is_in_slot = in_slot.model == installed
        max_tokens = in_slot.max_tokens if is_in_slot else installed.max_tokens or "default"
        sources["max_tokens"] = DEFAULT if max_tokens == "default" else INSTALLATION
    if not model.window:
        kinds = [
            "window",
            *([] if model.server else ["server"]),
            *([] if model.label else ["model"]),
        ]
        sources |= dict.fromkeys(kinds, INSTALLATION)
        model = _completed(model, installed)
    return _Sourced(Slot(model, max_tokens), sources)


def _is_said_to_have_overflowed(record: Record, ran_on: ModelName, stated: Deployment) -> bool:
    failures = record.failures_of(ran_on.name)
    return any(answer_about(failed.failure, stated) == SIZE for failed in failures)


def _completed(recorded: Model, installed: Model) -> Model:
    """Return the installation's model, but for what the record states of it."""
    if is_hosted(recorded):
        return replace(recorded, window=installed.window, guard_window=installed.guard_window)
    return replace(
        installed,
        label=recorded.label or installed.label,
        server=recorded.server or installed.server,
        prices=recorded.prices or installed.prices,
        tokens_a_minute=recorded.tokens_a_minute or installed.tokens_a_minute,
    )


def _recorded_model(record: Record, ran_on: ModelName) -> Model:
    flow, name = record.flow, ran_on.name
    if ran_on.provider in catalogue.PROVIDERS:
        model = hosted_model(ran_on.provider, name)
    else:
        is_ollama = ran_on.provider == servers.OLLAMA.key
        model = Model(name, server=servers.OLLAMA.key if is_ollama else record.server(name))
    if flow.window:
        model = replace(model, window=flow.window, guard_window=flow.window if flow.guard else None)
    elif window := record.window(name):
        # PentAGI goes on believing its catalogue. Of other servers, it asks for the window.
        asked = window if record.server(name) else None
        known = record.guard_window(name) or (model.guard_window if model.window else asked)
        model = replace(model, window=window, guard_window=known)
    billed = flow.calibration.of(name).prices
    prices = model.prices or billed
    return replace(model, prices=prices, tokens_a_minute=record.tokens_a_minute(name))


def _installed_model(model: Model, slot: str, stated: Deployment) -> Model | None:
    """Find the installation's model of the same name. A model with no name may be any."""
    in_slot, name = stated.slots[slot].model, name_of(model)
    if not name or name_of(in_slot) == name:
        found: Model | None = in_slot
    else:
        # Where two providers share a model's name, its window is kept under both names.
        found = stated.spare_models.get(f"{model.provider}/{name}") or stated.model_named(name)
        if not found and not in_slot.label and not is_hosted(model):
            found = in_slot
    if not found:
        return None
    is_elsewhere = model.server and found.server and model.server != found.server
    is_namesake = name and is_hosted(found) and found.provider != model.provider
    return None if is_elsewhere or is_namesake else found


def _provider(record: Record, slots: dict[str, Slot], stated: Deployment) -> Provider:
    """Take the installation's provider if the flow ran on its models, with what the flow shows."""
    flow = record.flow
    names = {slot.model.label for slot in slots.values()}
    is_installed = not names.isdisjoint(slot.model.label for slot in stated.slots.values())
    provider = stated.provider if is_installed else Provider()
    if any(fit.reasoning is not None for fit in flow.calibration.models.values()):
        provider = replace(provider, reasoning=None)  # the bill tells
    if flow.log.provider:
        provider = replace(provider, in_pages=flow.log.provider.made_in_pages)
    return replace(provider, is_ollama=_is_on_ollama(flow, provider), named_slots=None)


def _is_on_ollama(flow: ParsedFlow, provider: Provider) -> bool:
    providers = Counter(filter(None, (chain.log.model.provider for chain in flow.chains)))
    if not providers:
        return provider.is_ollama
    return providers.most_common(1)[0][0] == servers.OLLAMA.key
