"""The fields for a deployment's models, and what each says of the value in use."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from propcache.api import cached_property

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.stated import stated_values
from summarizer.deployment.changes import ALL, spell_prices
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.models import OWN, is_hosted
from summarizer.deployment.query import label_of, parse_window
from summarizer.deployment.servers import SERVERS
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import SLOTS, Model
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.releases import NEWEST, RELEASES

_YES_OR_NO = {"true": "Yes", "false": "No"}
_MAIN = {"model": "Model", "window": "Window", f"max_tokens.{ALL}": "max_tokens"}
_CHOICES = {
    "server": ("Server", {key: server.label for key, server in SERVERS.items()}),
    "pentagi": ("PentAGI's release", {key: release.label for key, release in RELEASES.items()}),
    "guard": ("Guard: PentAGI knows the window", _YES_OR_NO),
    "reasoning": ("Reasoning is sent back", _YES_OR_NO),
    "in_pages": ("Provider made in PentAGI's pages", _YES_OR_NO),
}
_TEXTS = {"tokens_a_minute": "The account's tokens a minute", "prefix": "LiteLLM's prefix"}
_SPELLINGS = {"1": "true", "on": "true", "0": "false", "main": NEWEST.key}
_HELP = {
    "model": (
        "The model of every agent. Choose a hosted one, or type your own as LLM_SERVER_MODEL in "
        "the .env has it."
    ),
    "window": (
        "The most tokens that the model takes at once, prompt and answer together. It is vLLM's "
        "--max-model-len, llama.cpp's --ctx-size or OLLAMA_CONTEXT_LENGTH."
    ),
    f"max_tokens.{ALL}": (
        "The longest answer that PentAGI asks for. It is in the provider's YAML, or is “Max "
        "Tokens” under Settings, Providers."
    ),
    "server": (
        "The program that serves your model. Some refuse a request that leaves no room for "
        "max_tokens, and others shorten the answer."
    ),
    "pentagi": (
        "The tag of the pentagi image, which “docker compose images” shows. A backup tells it too."
    ),
    "guard": (
        "From v2.2, PentAGI shrinks a chain that looks too large, if the server's /v1/models "
        "states the window. vLLM and SGLang do, and most other servers do not."
    ),
    "reasoning": (
        "Whether your server gets the model's earlier reasoning again, which takes tokens. It is "
        "LLM_SERVER_PRESERVE_REASONING in the .env."
    ),
    "in_pages": (
        "Yes if your flows use a provider listed under Settings, Providers. Such a provider "
        "ignores any YAML."
    ),
    "tokens_a_minute": (
        "A hosted provider refuses any one request that is larger. Its console shows the limit."
    ),
    "prefix": "What PentAGI puts before each model's name. It is LLM_SERVER_PROVIDER in the .env.",
}


class ModelOption(NamedTuple):
    key: str
    description: str
    has_window: bool


class Entry(NamedTuple):
    name: str
    label: str
    value: str  # as it was typed
    in_use: str = ""
    source: str = ""
    error: str = ""
    caution: str = ""
    choices: Mapping[str, str] | None = None

    @property
    def id(self) -> str:
        return self.name.removesuffix(f".{ALL}")

    @property
    def help(self) -> str:
        return _HELP.get(self.name, "")


class SlotEntries(NamedTuple):
    model: Entry
    max_tokens: Entry
    price: Entry


class ModelPicker:
    def __init__(
        self,
        given: Mapping[str, str],
        deployment: Deployment,
        errors: Mapping[str, str],
        analysis: Analysis | None = None,
    ) -> None:
        self.given, self.deployment, self.errors = given, deployment, errors
        self.analysis = analysis

    @property
    def options(self) -> Iterator[ModelOption]:
        for name, model in self.deployment.own_models.items():
            yield _option(OWN + name, model)
        for provider in catalogue.PROVIDERS:
            yield ModelOption(provider, "each agent's default model", True)
        yield from (_option(key, model) for key, model in catalogue.MODELS.items())

    @cached_property
    def main(self) -> list[Entry]:
        return [self._entry(name, label) for name, label in _MAIN.items()]

    @cached_property
    def others(self) -> list[Entry]:
        chosen = (self._choice(name, *described) for name, described in _CHOICES.items())
        return [*chosen, *(self._entry(name, label) for name, label in _TEXTS.items())]

    @property
    def releases(self) -> Mapping[str, str]:
        return _CHOICES["pentagi"][1]

    @cached_property
    def slots(self) -> list[SlotEntries]:
        return [*map(self._slot_entries, SLOTS)]

    def _slot_entries(self, slot: str) -> SlotEntries:
        model = self.deployment.model_of(slot)
        in_use = {
            "model": name_of(model),
            "max_tokens": str(self.deployment.max_tokens_of(slot) or "none"),
            "price": spell_prices(model.prices) if model.prices else "",
        }
        entries = (
            self._entry(f"{kind}.{slot}", slot)._replace(in_use=value)
            for kind, value in in_use.items()
        )
        return SlotEntries(*entries)

    @property
    def differs_by_slot(self) -> bool:
        return len(set(self.deployment.slots.values())) > 1

    @property
    def by_name(self) -> list[Entry]:
        """Each model's window where there are several, and any other value that was given."""
        models = dict.fromkeys(name_of(slot.model) for slot in self.deployment.slots.values())
        windows = [f"window.{name}" for name in models if name and len(models) > 1]
        shown = {entry.name for entries in (self.main, *self.slots) for entry in entries}
        others = [name for name in self.given if "." in name and name not in shown]
        names = dict.fromkeys([*(windows if self.analysis else ()), *others])
        return [self._entry(name, label_of(name)) for name in names]

    @property
    def slot_errors(self) -> dict[str, str]:
        names = (name for name in self.errors if "." in name and name not in _MAIN)
        return {name: f"{label_of(name)}: {self.errors[name]}" for name in names}

    @property
    def has_folded_error(self) -> bool:
        return bool(self.slot_errors) or any(entry.error for entry in self.others)

    @property
    def field_names(self) -> list[str]:
        """The names of all the picker's fields."""
        of_slots = (entry for entries in self.slots for entry in entries)
        return [entry.name for entry in (*self.main, *self.others, *of_slots, *self.by_name)]

    @cached_property
    def _stated(self) -> dict[str, tuple[str, str]]:
        stated = stated_values(self.analysis) if self.analysis else []
        return {value.key: (value.value, value.source) for value in stated}

    def _entry(self, name: str, label: str) -> Entry:
        key = name.partition(".")[0] if name in _MAIN else name
        in_use, source = self._stated.get(key, ("", ""))
        typed, error = self.given.get(name, ""), self.errors.get(name, "")
        caution = self._caution(name) if typed and self.analysis and not error else ""
        if name == "max_tokens.all" and typed and self.analysis:
            longest = max((result.answers.longest for result in self.analysis.chains), default=0)
            source += f"; the longest answer has ≈{longest:,}"
        return Entry(name, label, typed, in_use, source, error, caution)

    def _choice(self, name: str, label: str, choices: Mapping[str, str]) -> Entry:
        entry = self._entry(name, label)
        value = entry.value.strip().lower()
        return entry._replace(value=_SPELLINGS.get(value, value), choices=choices)

    def _caution(self, name: str) -> str:
        """Say why a value that was typed does not count, or not for every agent."""
        models = [self.deployment.model_of(slot) for slot in SLOTS]
        is_all_hosted = all(map(is_hosted, models))
        match name:
            case "window" if is_all_hosted and _is_unused(self.given[name], models):
                return "This is not used, because the hosted model has a window of its own."
            case "server" if is_all_hosted:
                return "This is not used, because the model is on its provider's server."
            case "guard" if self._choice_is_on(name) and not any(m.guard_window for m in models):
                return "This is not used, because this release or server has no guard."
            case "model" | "max_tokens.all":
                kind = name.partition(".")[0]
                own = units.listed([slot for slot in SLOTS if self.given.get(f"{kind}.{slot}")])
                return f"This is not for {own}: see “Agent by agent”." if own else ""
        return ""

    def _choice_is_on(self, name: str) -> bool:
        value = self.given[name].strip().lower()
        return _SPELLINGS.get(value, value) == "true"


def _is_unused(window: str, models: list[Model]) -> bool:
    return not units.parse_tokens(window) or all(m.window != parse_window(window) for m in models)


def _option(key: str, model: Model) -> ModelOption:
    window = f"{units.window(model.window)} window" if model.window else "window unknown"
    return ModelOption(key, window, bool(model.window))
