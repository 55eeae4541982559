"""Which model serves each agent, with what window, and what max_tokens it is sent."""

from dataclasses import dataclass, field, replace
from typing import Literal

from summarizer import units
from summarizer.chains.run_log import ModelName
from summarizer.deployment import servers
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import Model, Prices
from summarizer.pentagi.model_names import behind_a_router, namesakes_input_limit
from summarizer.pentagi.model_names import is_same_model as is_same_model
from summarizer.pentagi.model_names import name_of as name_of

ALL = "all"  # stands for each slot that says nothing itself
OWN = "own/"
CUSTOM = "custom"
# "none": the slot sends no max_tokens. "default": the configuration lacks the slot.
MaxTokens = int | Literal["none", "default"]


@dataclass(frozen=True)
class SlotChoice:
    model: str = ""
    max_tokens: MaxTokens | None = None
    prices: Prices | None = None


@dataclass(frozen=True)
class StatedWindow:
    window: int
    guard: bool


@dataclass(frozen=True)
class Shelf:
    """What the operator has told the dashboard of their models."""

    own: dict[str, Model] = field(default_factory=dict)
    remembered: dict[str, StatedWindow] = field(default_factory=dict)  # by provider/name

    @property
    def choices(self) -> list[str]:
        return [*(OWN + name for name in self.own), *catalogue.PROVIDERS, *catalogue.MODELS]


@dataclass(frozen=True)
class Lineup:
    """An agent that it says nothing of stays on the model that its chain ran on."""

    choice: str = ""  # a model or a provider of the catalogue, or an own model
    slots: dict[str, SlotChoice] = field(default_factory=dict)
    window: int | None = None  # for each model that has none of its own
    windows: dict[str, int] = field(default_factory=dict)  # by model
    guard: bool = False  # PentAGI knows these typed windows
    server: str | None = None
    shelf: Shelf | None = None  # with none, a model's name alone gives no window
    overrules: bool = False  # `window` replaces every model's own
    reasoning: bool | None = None  # LLM_SERVER_PRESERVE_REASONING, where it is known
    prefix: str = ""  # LLM_SERVER_PROVIDER

    def slot(self, name: str) -> SlotChoice:
        own, every = self.slots.get(name, _NO_CHOICE), self.slots.get(ALL, _NO_CHOICE)
        return SlotChoice(
            own.model or every.model, own.max_tokens or every.max_tokens, own.prices or every.prices
        )

    def model_for(
        self, slot: str, recorded: ModelName, stated: StatedWindow | None = None
    ) -> Model:
        """`stated` is a window that came with the flow."""
        chosen = self.slot(slot)
        if self.choice:
            model = self._chosen(slot)
        elif chosen.model:
            model = self._configured(chosen.model)
        else:
            model = self._recorded(recorded, stated)
        named = self.windows.get(name_of(model)) or self.windows.get(model.label)
        if self.window and self.overrules:
            model = replace(_served(model, StatedWindow(self.window, self.guard)), input_limit=None)
        elif named and model.window and model.is_listed:
            model = replace(model, window=named)  # PentAGI goes on believing its catalogue
        elif window := named or (None if model.window else self.window):
            model = _served(model, StatedWindow(window, self.guard))
        if not (model.is_listed or self.overrules):
            model = replace(model, input_limit=namesakes_input_limit(model.label))
        if not self.server_of(model).states_window:
            model = replace(model, guard_window=None)
        return replace(model, prices=_billed(chosen.prices, model)) if chosen.prices else model

    def server_of(self, model: Model) -> servers.Server:
        """A typed kind of server is the operator's own, and serves no provider's model."""
        if model.provider in catalogue.PROVIDERS and not self.overrules:
            return servers.hosted(model.label)
        return servers.SERVERS.get(self.server or model.server or "", servers.STRICTEST)

    def default_max_tokens(self, slot: str, model: Model) -> int:
        """What PentAGI sends when nothing is configured."""
        if model.provider in catalogue.PROVIDERS:
            return catalogue.default_slots(model.provider)[slot][1]
        return self.server_of(model).default_max_tokens

    def with_max_tokens(self, by_slot: dict[str, int]) -> "Lineup":
        changed = {
            slot: replace(self.slots.get(slot, _NO_CHOICE), max_tokens=value)
            for slot, value in by_slot.items()
        }
        return replace(self, slots=self.slots | changed)

    def on_window(self, window: int, guard: bool) -> "Lineup":
        return replace(self, window=window, windows={}, guard=guard, overrules=True)

    def on_model(self, choice: str) -> "Lineup":
        slots = {name: SlotChoice(max_tokens=slot.max_tokens) for name, slot in self.slots.items()}
        if choice.startswith(OWN):
            return Lineup(
                choice, slots, server=self.server, shelf=self.shelf, reasoning=self.reasoning
            )
        return Lineup(choice, slots, shelf=self.shelf)

    def _chosen(self, slot: str) -> Model:
        """A slot's own model counts only among those of a chosen provider."""
        if self.shelf and self.choice.startswith(OWN):
            return self.shelf.own[self.choice.removeprefix(OWN)]
        if self.choice not in catalogue.PROVIDERS:
            return catalogue.MODELS[self.choice]
        default = catalogue.MODELS[f"{self.choice}/{catalogue.default_slots(self.choice)[slot][0]}"]
        return catalogue.MODELS.get(f"{self.choice}/{self.slot(slot).model}", default)

    def _configured(self, name: str) -> Model:
        if self.shelf and name in self.shelf.own:
            return self.shelf.own[name]
        model = Model(name, provider=CUSTOM)
        if self.window or not self.shelf:
            return model
        for key, served in self.shelf.remembered.items():
            if key.partition("/")[2] == name:
                return _served(model, served)
        return self._routed(model)

    def _routed(self, model: Model) -> Model:
        """A router serves a provider's model with its window, but PentAGI does not know that."""
        prefix = self.prefix if model.provider == CUSTOM else ""
        hosted = behind_a_router(f"{prefix}/{model.label}" if prefix else model.label)
        if not hosted or (self.server or model.server) not in (None, servers.STRICTEST.key):
            return model
        may_be_own = self.server and not prefix and hosted.label == model.label
        return model if may_be_own else replace(model, window=hosted.window)

    def _recorded(self, recorded: ModelName, stated: StatedWindow | None) -> Model:
        key = f"{recorded.provider}/{recorded.name}"
        # A typed server, or a window in place of a model's own, means a server of the operator's.
        is_moved = self.server or (self.window and catalogue.MODELS.get(key, Model("")).window)
        is_hosted = recorded.provider in catalogue.PROVIDERS and not is_moved
        unknown = Model(
            recorded.name,
            provider=recorded.provider if is_hosted else CUSTOM,
            server=recorded.provider if recorded.provider == servers.OLLAMA.key else None,
        )
        if self.window or not self.shelf:
            return unknown
        model = catalogue.MODELS.get(key, unknown)
        if stated:
            return _served(self.shelf.own.get(recorded.name, model), stated)
        if model.window:
            return model
        if recorded.name in self.shelf.own:
            return self.shelf.own[recorded.name]
        served = self.shelf.remembered.get(key)
        return _served(model, served) if served else self._routed(model)


_NO_CHOICE = SlotChoice()


def window_label(window: int, guard: bool) -> str:
    return f"{units.window(window)}, {'with' if guard else 'no'} guard"


def _served(model: Model, served: StatedWindow) -> Model:
    guard_window = served.window if served.guard else None
    return replace(model, window=served.window, guard_window=guard_window)


def _billed(prices: Prices, model: Model) -> Prices:
    """PentAGI does not turn on Bedrock's cache, whatever prices are configured for it."""
    return Prices(prices.input, prices.output) if model.provider == "bedrock" else prices
