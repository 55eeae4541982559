"""The fields for a deployment's models, and what each says of the value in use."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from propcache.api import cached_property

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.stated import stated_values
from summarizer.deployment.files import is_hosted, overruled
from summarizer.deployment.lineup import ALL, OWN
from summarizer.deployment.query import label_of
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.servers import SERVERS
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import SLOTS, Model
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.releases import RELEASES

_YES_OR_NO = {"true": "Yes", "false": "No"}
_CHOICES = {
    "server": ("Server", {key: server.label for key, server in SERVERS.items()}),
    "pentagi": ("PentAGI's release", {key: release.label for key, release in RELEASES.items()}),
    "guard": ("Guard: PentAGI knows the window", _YES_OR_NO),
    "reasoning": ("Reasoning is sent back", _YES_OR_NO),
    "in_pages": ("Provider made in PentAGI's pages", _YES_OR_NO),
}
_TEXTS = {"tokens_a_minute": "The account's tokens a minute", "prefix": "LiteLLM's prefix"}
_MAIN = {"model": "Model", "window": "Window", f"max_tokens.{ALL}": "max_tokens"}
_SPELLINGS = {"1": "true", "on": "true", "0": "false", "main": [*RELEASES][-1]}


class ModelOption(NamedTuple):
    key: str
    description: str
    has_window: bool
    replaces: str = "server reasoning prefix"  # the fields that picking it empties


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


class ModelPicker:
    def __init__(
        self,
        given: Mapping[str, str],
        scenario: Scenario,
        errors: Mapping[str, str],
        analysis: Analysis | None = None,
    ) -> None:
        self.given, self.scenario, self.errors, self.analysis = given, scenario, errors, analysis

    @property
    def options(self) -> Iterator[ModelOption]:
        for name, model in self.scenario.installation.models.items():
            yield _option(OWN + name, model)._replace(replaces="server" if model.server else "")
        for provider in catalogue.PROVIDERS:
            yield ModelOption(provider, "each agent's default model", True)
        yield from (_option(key, model) for key, model in catalogue.MODELS.items())

    @cached_property
    def main(self) -> list[Entry]:
        return [self._entry(name, label) for name, label in _MAIN.items()]

    @cached_property
    def others(self) -> list[Entry]:
        chosen = (self._choice(name, *its) for name, its in _CHOICES.items())
        return [*chosen, *(self._entry(name, label) for name, label in _TEXTS.items())]

    @property
    def slots(self) -> list[tuple[Entry, Entry]]:
        return [
            (self._entry(f"model.{slot}", slot), self._entry(f"max_tokens.{slot}", slot))
            for slot in SLOTS
        ]

    @property
    def by_name(self) -> list[Entry]:
        """The model of all other slots, each model's window where there are several, and prices."""
        models = [*dict.fromkeys(map(name_of, self.analysis.models if self.analysis else []))]
        windows = [f"window.{name}" for name in models if name and models[1:]]
        named = [name for name in self.given if name.startswith(("window.", "price."))]
        names = dict.fromkeys([f"model.{ALL}", *windows, *named])
        return [self._entry(name, label_of(name)) for name in names]

    @property
    def slot_errors(self) -> dict[str, str]:
        names = (name for name in self.errors if "." in name and name not in _MAIN)
        return {name: f"{label_of(name)}: {self.errors[name]}" for name in names}

    @property
    def has_folded_error(self) -> bool:
        return bool(self.slot_errors) or any(each.error for each in self.others)

    @property
    def field_names(self) -> list[str]:
        """All that the picker's own fields send."""
        slots = (entry for both in self.slots for entry in both)
        return [each.name for each in (*self.main, *self.others, *slots, *self.by_name)]

    @cached_property
    def _stated(self) -> dict[str, tuple[str, str]]:
        stated = stated_values(self.analysis) if self.analysis else []
        return {each.key: (each.value, each.source) for each in stated}

    def _entry(self, name: str, label: str) -> Entry:
        in_use, source = self._stated.get(
            name.partition(".")[0] if name in _MAIN else name, ("", "")
        )
        typed = self.given.get(name, "")
        return Entry(
            name, label, typed, in_use, source, self.errors.get(name, ""), self._caution(name)
        )

    def _choice(self, name: str, label: str, choices: Mapping[str, str]) -> Entry:
        entry = self._entry(name, label)
        value = entry.value.strip().lower()
        return entry._replace(value=_SPELLINGS.get(value, value), choices=choices)

    def _caution(self, name: str) -> str:
        """Where a value that was typed does not count."""
        lineup, models = self.scenario.lineup, self.analysis.models if self.analysis else []
        if not self.given.get(name):
            return ""
        match name:
            case "window" if models and all(each.window != lineup.window for each in models):
                return "Not used: the model has a window of its own."
            case "model":
                named = [self.given.get(f"model.{slot}", "").strip() for slot in (ALL, *SLOTS)]
                unused = units.one_line(units.listed(overruled(lineup, named)))
                return f"It takes the place of {unused}." if unused else ""
            case "server" if is_hosted(lineup):
                return "Not used: the model is its provider's."
            case "guard" if lineup.guard and models and not any(m.guard_window for m in models):
                return "Not used: this release, server or window has no guard."
            case "max_tokens.all":
                own = [slot for slot in SLOTS if self.given.get(f"max_tokens.{slot}")]
                return f"Not for {units.listed(own)}: see “Agent by agent”." if own else ""
        return ""


def _option(key: str, model: Model) -> ModelOption:
    window = f"{units.window(model.window)} window" if model.window else "window unknown"
    return ModelOption(key, window, bool(model.window))
