"""Makes a list of changes to a base, which gives a new deployment.

One rule keeps the result whole: a model travels with its window, server, guard and prices. So
another model brings its own, or has none until they are given, and never inherits those of the
model that it replaces.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, cast

from summarizer.deployment import servers
from summarizer.deployment.changes import ALL, UNKNOWN, Change, parse_prices
from summarizer.deployment.deployment import Deployment, MaxTokens, Slot
from summarizer.deployment.models import (
    HOSTED,
    OWN,
    hosted_model,
    is_hosted,
    moved_to_own_server,
)
from summarizer.deployment.refusals import EVERY_ERROR
from summarizer.pentagi import catalogue, releases
from summarizer.pentagi.catalogue import SLOTS, Model
from summarizer.pentagi.model_names import looks_self_hosted, name_of
from summarizer.pentagi.settings import BY_NAME, Preset

# The values of `endpoint`. Ollama can also be reached as a custom endpoint, through its /v1.
CUSTOM_ENDPOINT, OLLAMA_ENDPOINT, OLLAMA_AS_CUSTOM = "custom", "ollama", "ollama-v1"
BEFORE_THE_GUARD = "unguarded"  # the value of `pentagi` for a release of which only that is known


def apply(base: Deployment, changes: Iterable[Change]) -> Deployment:
    """Return the base with these changes, made in the order given."""
    draft = _Draft(base)
    for change in changes:
        draft.make(change)
    return draft.finished()


def with_model_fields(deployment: Deployment, name: str, **fields: Any) -> Deployment:
    """Set fields of one of the operator's own models, wherever it is. A new name adds a model."""
    slots, spare = dict(deployment.slots), dict(deployment.spare_models)
    on_it = [
        n for n, slot in slots.items() if slot.model.label == name and not is_hosted(slot.model)
    ]
    for slot in on_it:
        max_tokens = fields.get("max_tokens") or slots[slot].max_tokens
        slots[slot] = Slot(replace(slots[slot].model, **fields), max_tokens)
    if not on_it:
        model = replace(spare.pop(name, Model(name)), **fields)
        if model.window:  # with none, a model that is in no slot says nothing
            spare[model.label] = model
    return replace(deployment, slots=slots, spare_models=spare)


class _Draft:
    def __init__(self, base: Deployment) -> None:
        self.base = base
        self.settings: dict[str, int] = {}
        self.slots = dict(base.slots)
        self.release = base.release
        self.provider = base.provider
        self.spare_models = dict(base.spare_models)
        self.answers = dict(base.answers)
        self.sources = dict(base.sources)
        self.chosen: set[str] = set()  # the slots that a change has given a model
        self.resized: list[str] | None = None  # and, once a window is set, those that got one

    def finished(self) -> Deployment:
        settings = self.base.settings
        if self.settings:
            settings = Preset.from_values(settings.values() | self.settings)
        in_use = {slot.model.label for slot in self.slots.values() if not is_hosted(slot.model)}
        return replace(
            self.base,
            settings=settings,
            slots=self.slots,
            release=self.release,
            provider=self.provider,
            spare_models={n: model for n, model in self.spare_models.items() if n not in in_use},
            answers=self.answers,
            sources=self.sources,
        )

    def make(self, change: Change) -> None:
        value = change.value
        self.sources[change.name] = change.source
        match change.kind:
            case "pentagi":
                unstated = {UNKNOWN: releases.UNSTATED, BEFORE_THE_GUARD: releases.SOME_UNGUARDED}
                self.release = unstated.get(value) or releases.NAMES[value]
            case "prefix":
                self._set_provider(prefix="" if value == UNKNOWN else value)
            case "reasoning":
                self._set_provider(reasoning=None if value == UNKNOWN else value == "true")
            case "in_pages":
                self._set_provider(in_pages=value == "true")
            case "config_path":
                self._set_provider(config_path=None if value == UNKNOWN else value)
            case "named_slots":
                self._set_provider(named_slots=frozenset(value.split()))
                self._place_default_model(change.source)
            case "default_model":
                self._set_provider(default_model=value)
                self._place_default_model(change.source)
            case "model":
                self._set_model(change)
            case "endpoint":
                self._set_endpoint(change)
            case "server":
                self._set_server(change)
            case "window":
                self._set_window(change)
            case "guard":
                self._set_guard(change)
            case "tokens_a_minute" | "trained_length" | "parallel_slots":
                self._describe(change, self._on_model(change), **{change.kind: _tokens(value)})
            case "price":
                prices = None if value == UNKNOWN else parse_prices(value)
                self._describe(change, _slots_of(change), prices=prices)
            case "max_tokens":
                max_tokens = int(value) if value.isdecimal() else cast(MaxTokens, value)
                for slot in _slots_of(change):
                    self.slots[slot] = Slot(self.slots[slot].model, max_tokens)
                    self.sources[f"max_tokens.{slot}"] = change.source
            case "refusal":
                self.answers[change.subject or EVERY_ERROR] = value
            case variable:
                self.settings[variable] = BY_NAME[variable].parse(value)

    def _set_provider(self, **values: Any) -> None:
        self.provider = replace(self.provider, **values)

    # Which model is in which slot

    def _set_model(self, change: Change) -> None:
        for slot in _slots_of(change):
            if change.subject is None and change.value in catalogue.PROVIDERS:
                name, _ = catalogue.default_slots(change.value)[slot]
                model = hosted_model(change.value, name)
            elif change.subject is None and change.value in catalogue.MODELS:
                model = catalogue.MODELS[change.value]
            else:
                model = self._model_for(slot, change.value)
            self._place(slot, model, change.source)

    def _place_default_model(self, source: str) -> None:
        if name := self.provider.default_model:
            for slot in SLOTS:
                if slot not in (self.provider.named_slots or ()):
                    self._place(slot, self._own_model(slot, name), source)

    def _model_for(self, slot: str, name: str) -> Model:
        """Find what a name means in this slot. Unless it says otherwise, the provider stays."""
        if name.startswith(OWN):
            return self._own_model(slot, name.removeprefix(OWN))
        if name.startswith(HOSTED):
            provider, _, name = name.removeprefix(HOSTED).partition("/")
            return hosted_model(provider, name)
        present = self.slots[slot].model
        if not is_hosted(present) or name in self.base.own_models or looks_self_hosted(name):
            return self._own_model(slot, name)
        return catalogue.MODELS.get(name) or hosted_model(present.provider, name)

    def _own_model(self, slot: str, name: str) -> Model:
        """Return the operator's model of that name, or else a new one that has no window yet."""
        in_use = (self.slots[other].model for other in (slot, *SLOTS))
        known = next((m for m in in_use if m.label == name and not is_hosted(m)), None)
        return known or self.spare_models.get(name) or Model(name, server=self.provider.server)

    def _place(self, slot: str, model: Model, source: str) -> None:
        old = self.slots[slot]
        self.chosen.add(slot)
        self.sources[f"model.{slot}"] = source
        if (model.provider, model.label) == (old.model.provider, old.model.label):
            # It keeps what is known of it, and where that came from.
            earlier = self.base.source_of(f"model.{slot}")
            self.sources.setdefault(f"window.{slot}", earlier)
            self.sources.setdefault(f"server.{slot}", earlier)
            return
        if old.model.label and old.model.window and not is_hosted(old.model):
            self.spare_models[old.model.label] = old.model
        self.sources[f"window.{slot}"] = self.sources[f"server.{slot}"] = source
        max_tokens = old.max_tokens
        if model.provider != old.model.provider:  # which has a configuration of its own
            max_tokens = "default"
            self.sources.pop(f"max_tokens.{slot}", None)
            self._set_provider(in_pages=False)
        if model.max_tokens:
            max_tokens = model.max_tokens
            self.sources[f"max_tokens.{slot}"] = source
        self.slots[slot] = Slot(model, max_tokens)

    # What describes a model

    def _set_endpoint(self, change: Change) -> None:
        """Take a .env's word for whether the server is Ollama, which is all that it tells."""
        is_ollama = change.value != CUSTOM_ENDPOINT

        def agrees(server: str | None) -> bool:
            return server is not None and (server == servers.OLLAMA.key) == is_ollama

        usual = (servers.OLLAMA if is_ollama else servers.STRICTEST).key
        kind = self.provider.server if agrees(self.provider.server) else usual
        self._set_provider(is_ollama=change.value == OLLAMA_ENDPOINT, server=kind)
        for slot in self._on_own_server(change):
            model = self.slots[slot].model
            if model.server and not agrees(model.server):
                # A model of the same name on another server has another window.
                self._describe(change, [slot], window=None, guard_window=None, parallel_slots=None)
            if not agrees(model.server):
                self._describe(change, [slot], server=kind)
                self.sources[f"server.{slot}"] = change.source

    def _set_server(self, change: Change) -> None:
        kind = None if change.value == UNKNOWN else change.value
        if change.subject is None:
            self._set_provider(server=kind)
        self._describe(change, self._on_own_server(change), server=kind)

    def _set_window(self, change: Change) -> None:
        """Set a window. PentAGI goes on believing its catalogue, and knows no other window."""
        slots = self._on_model(change)
        if change.subject is None:
            unsized = [slot for slot in slots if not self._is_in_catalogue(slot)]
            slots = [*dict.fromkeys([*unsized, *self._moved_to_own_server(unsized)])]
        self.resized = [*(self.resized or ()), *slots]
        # The flag that gives llama.cpp another window also gives it a single slot.
        resized = [s for s in slots if self.slots[s].model.window != _tokens(change.value)]
        self._describe(change, resized, parallel_slots=None)
        self._describe(change, slots, window=_tokens(change.value))
        unlisted = [slot for slot in slots if not self._is_in_catalogue(slot)]
        self._describe(change, unlisted, guard_window=None)

    def _set_guard(self, change: Change) -> None:
        """Set the window that PentAGI knows. With no subject, it is about the windows just set."""
        slots = self._on_model(change)
        if change.subject is None:
            sized = slots if self.resized is None else self.resized
            slots = [slot for slot in sized if not self._is_in_catalogue(slot)]

        def known_window(model: Model) -> int | None:
            if change.value.isdecimal():
                return int(change.value)
            return model.window if change.value == "true" else None

        for slot in slots:
            model = self.slots[slot].model
            self._update(slot, replace(model, guard_window=known_window(model)))
        if change.subject is not None and (spare := self.spare_models.get(change.subject)):
            self.spare_models[change.subject] = replace(spare, guard_window=known_window(spare))

    def _is_in_catalogue(self, slot: str) -> bool:
        model = self.slots[slot].model
        return model.is_listed and catalogue.MODELS[model.label].window is not None

    def _on_model(self, change: Change) -> list[str]:
        """List the slots whose model the change is about."""
        models = ((name, slot.model) for name, slot in self.slots.items())
        return [name for name, model in models if change.subject in (None, *_names(model))]

    def _on_own_server(self, change: Change) -> list[str]:
        """List the slots that a change of server is about. It serves no provider's model."""
        if change.subject is None:
            return [*self._moved_to_own_server()]
        return [slot for slot in self._on_model(change) if not is_hosted(self.slots[slot].model)]

    def _moved_to_own_server(self, staying: Iterable[str] = ()) -> Iterator[str]:
        """Yield the slots on the operator's server, after moving the base's hosted models there.

        A window or a server for a flow that ran on a hosted model asks what would happen on one's
        own hardware. A hosted model that the changes themselves chose stays where it is.
        """
        stays = {*self.chosen, *staying}
        for name, slot in self.slots.items():
            if is_hosted(slot.model) and name not in stays:
                self._update(name, moved_to_own_server(slot.model, self.provider.server))
            if not is_hosted(self.slots[name].model):
                yield name

    def _describe(self, change: Change, slots: Iterable[str], **fields: Any) -> None:
        """Set fields of these slots' models, or of the spare model that the change names."""
        for slot in slots:
            self._update(slot, replace(self.slots[slot].model, **fields))
            self.sources[f"{change.kind}.{slot}"] = change.source
        if change.subject and change.kind != "price" and not self._on_model(change):
            spare = self.spare_models.get(change.subject) or Model(change.subject)
            self.spare_models[change.subject] = replace(spare, **fields)

    def _update(self, slot: str, model: Model) -> None:
        self.slots[slot] = Slot(model, self.slots[slot].max_tokens)


def _slots_of(change: Change) -> tuple[str, ...]:
    return (change.subject,) if change.subject and change.subject != ALL else SLOTS


def _names(model: Model) -> tuple[str, str]:
    return model.label, name_of(model)


def _tokens(value: str) -> int | None:
    return None if value == UNKNOWN else int(value)
