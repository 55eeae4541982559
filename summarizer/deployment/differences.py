"""How two deployments differ, as rows of a table and as the changes from one to the other."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from summarizer import units
from summarizer.deployment.applying import BEFORE_THE_GUARD
from summarizer.deployment.changes import (
    ALL,
    UNKNOWN,
    Change,
    in_order,
    label_of,
    spell_prices,
    spell_switch,
)
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.models import exact_name, is_hosted
from summarizer.pentagi import releases
from summarizer.pentagi.catalogue import SLOTS, Model
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.releases import Release

NOT_KNOWN = "not known"


class Difference(NamedTuple):
    kind: str  # as a change's
    label: str
    before: str
    after: str
    changes: tuple[Change, ...]  # that make it
    slots: tuple[str, ...] = ()  # that it is about, if it is about slots
    fills_a_gap: bool = False  # the value before was unknown, or only assumed


def diff(old: Deployment, new: Deployment) -> list[Difference]:
    """List all that differs in effect. Slots that change alike share a row."""
    return [
        *_of_slots(old, new, [kind for kind in _OF_A_SLOT if kind != "max_tokens"]),
        *_of_the_whole(old, new),
        *_of_answers(old, new),
        *_of_settings(old, new),
        *_of_slots(old, new, ["max_tokens"]),
    ]


def changes_of(differences: list[Difference]) -> list[Change]:
    return in_order(dict.fromkeys(change for row in differences for change in row.changes))


def describing(model: Model) -> list[Change]:
    """Return the changes that state a model's server, windows and rate."""
    name = name_of(model)
    server = [] if is_hosted(model) else [Change(f"server.{name}", model.server or UNKNOWN)]
    told = {"trained_length": model.trained_length, "parallel_slots": model.parallel_slots}
    return [
        *server,
        Change(f"window.{name}", str(model.window or UNKNOWN)),
        Change(f"guard.{name}", str(model.guard_window or "false")),
        Change(f"tokens_a_minute.{name}", str(model.tokens_a_minute or UNKNOWN)),
        *(Change(f"{kind}.{name}", str(value)) for kind, value in told.items() if value),
    ]


def spell_release(release: Release) -> str:
    if release.is_stated:
        return release.key
    return UNKNOWN if release.has_guard else BEFORE_THE_GUARD


def _server(deployment: Deployment, slot: str) -> str:
    model = deployment.slots[slot].model
    return deployment.server_of(slot).label if model.server or is_hosted(model) else NOT_KNOWN


def _window(deployment: Deployment, slot: str) -> str:
    window = deployment.model_of(slot).window
    return units.window(window) if window else NOT_KNOWN


def _guard(deployment: Deployment, slot: str) -> str:
    model = deployment.model_of(slot)
    if model.guard_window and model.guard_window != model.window:
        return f"at {units.window(model.guard_window)}"
    return "on" if model.guard_window else "off"


def _rate(deployment: Deployment, slot: str) -> str:
    tokens = deployment.model_of(slot).tokens_a_minute
    return f"{tokens:,}" if tokens else NOT_KNOWN


def _price(deployment: Deployment, slot: str) -> str:
    prices = deployment.model_of(slot).prices
    if not prices:
        return NOT_KNOWN
    cached = "" if prices.cache_read is None else f", ${prices.cache_read:g} cached"
    return f"${prices.input:g} in, ${prices.output:g} out{cached}"


def _max_tokens(deployment: Deployment, slot: str) -> str:
    sent = str(deployment.max_tokens_of(slot) or "none")
    return f"{sent} (assumed)" if deployment.is_max_tokens_assumed(slot) else sent


_OF_A_SLOT: dict[str, Callable[[Deployment, str], str]] = {
    "model": lambda deployment, slot: deployment.slots[slot].model.label or NOT_KNOWN,
    "server": _server,
    "window": _window,
    "guard": _guard,
    "tokens_a_minute": _rate,
    "price": _price,
    "max_tokens": _max_tokens,
}


def _of_slots(old: Deployment, new: Deployment, kinds: list[str]) -> Iterator[Difference]:
    for kind in kinds:
        alike = defaultdict(list)
        for slot in SLOTS:
            before, after = _OF_A_SLOT[kind](old, slot), _OF_A_SLOT[kind](new, slot)
            is_moved = old.slots[slot].model.provider != new.slots[slot].model.provider
            if before != after or (kind == "model" and is_moved):
                alike[before, after].append(slot)
        for (before, after), slots in alike.items():
            is_gap = before == NOT_KNOWN
            if kind == "max_tokens":
                is_gap = all(map(old.is_max_tokens_assumed, slots))
            if kind == "guard":  # it comes with the window
                is_gap = not any(old.model_of(slot).window for slot in slots)
            changes = tuple(_changes_of_slots(new, kind, slots))
            label = _label(kind, slots)
            yield Difference(kind, label, before, after, changes, tuple(slots), is_gap)


def _label(kind: str, slots: list[str]) -> str:
    if len(slots) == len(SLOTS):
        return label_of(f"{kind}.{ALL}" if kind == "max_tokens" else kind)
    return f"{label_of(kind)} of {', '.join(slots)}"


def _changes_of_slots(new: Deployment, kind: str, slots: list[str]) -> Iterator[Change]:
    """Yield what gives these slots that kind of value. A model comes with all that is its own."""
    is_model = kind == "model"
    if is_model and new.provider.in_pages:  # a move to another provider would turn it off
        yield Change("in_pages", "true")
    is_shared = len(slots) == len(SLOTS) and len(set(new.slots.values())) == 1
    for subject in [ALL] if is_shared else slots:
        slot = new.slots[slots[0] if is_shared else subject]
        if is_model:
            yield Change(f"model.{subject}", exact_name(slot.model))
        if is_model or kind == "price":
            yield Change(f"price.{subject}", spell_prices(slot.model.prices))
        if is_model or kind == "max_tokens":
            yield Change(f"max_tokens.{subject}", str(slot.max_tokens))
        for change in describing(slot.model):
            if is_model or change.kind == kind or (kind, change.kind) == ("window", "guard"):
                yield change


def _of_the_whole(old: Deployment, new: Deployment) -> Iterator[Difference]:
    before, after = _whole_values(old), _whole_values(new)
    for kind, (shown, value) in after.items():
        was, old_value = before[kind]
        if shown != was:
            is_gap = old_value in (UNKNOWN, BEFORE_THE_GUARD)
            changes = (Change(kind, value),)
            yield Difference(kind, label_of(kind), was, shown, changes, fills_a_gap=is_gap)


def _whole_values(deployment: Deployment) -> dict[str, tuple[str, str]]:
    """Spell each value that no slot owns, for a table and for a change."""
    release, provider = deployment.release, deployment.provider
    unstated = NOT_KNOWN if release.has_guard else f"before {releases.FIRST_GUARDED.label}"
    answers = {True: "yes", False: "no", None: NOT_KNOWN}
    path = provider.config_path
    return {
        "pentagi": (release.label if release.is_stated else unstated, spell_release(release)),
        "prefix": (provider.prefix or "none", provider.prefix or UNKNOWN),
        "reasoning": (answers[provider.reasoning], spell_switch(provider.reasoning)),
        "in_pages": (answers[provider.in_pages], spell_switch(provider.in_pages)),
        "config_path": (NOT_KNOWN, UNKNOWN) if path is None else (path or "none", path),
    }


def _of_answers(old: Deployment, new: Deployment) -> Iterator[Difference]:
    for mark, answer in new.answers.items():
        if (before := old.answers.get(mark, NOT_KNOWN)) != answer:
            change = Change(f"refusal.{mark}" if mark else "refusal", answer)
            label, is_gap = label_of(change.name), before == NOT_KNOWN
            yield Difference(change.kind, label, before, answer, (change,), fills_a_gap=is_gap)


def _of_settings(old: Deployment, new: Deployment) -> Iterator[Difference]:
    for variable in new.settings.changes_from(old.settings):
        name = variable.name
        before, after = (variable.spell(side.settings[variable]) for side in (old, new))
        yield Difference(name, name, before, after, (Change(name, after),))


def with_gaps_filled(old: Deployment, new: Deployment) -> Deployment:
    """Return `old`, with what `new` says of the same models wherever `old` does not know.

    A command's `--window` for a flow that records none is a fact, and not a change to deploy.
    """
    slots = dict(old.slots)
    for name, slot in old.slots.items():
        known, told = slot.model, new.slots[name].model
        if not (known.label or known.window):
            slots[name] = replace(slot, model=told)
        elif (known.provider, known.label) == (told.provider, told.label):
            gaps = {key: value for key, value in vars(told).items() if vars(known)[key] is None}
            if known.window:
                gaps.pop("guard_window", None)
            slots[name] = replace(slot, model=replace(known, **gaps))
    provider = old.provider
    if provider.reasoning is None:
        provider = replace(provider, reasoning=new.provider.reasoning)
    release = old.release if old.release.is_stated else new.release
    return replace(
        old, slots=slots, provider=provider, release=release, answers={**new.answers, **old.answers}
    )
