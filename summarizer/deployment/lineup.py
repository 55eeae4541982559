"""What one source says of the models: which serves each agent, its window and its max_tokens."""

from dataclasses import dataclass, field, replace
from typing import Literal

from summarizer import units
from summarizer.pentagi.catalogue import Prices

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
class Lineup:
    """What it says nothing of is left to the next source."""

    choice: str = ""  # a model or a provider of the catalogue, or an own model
    slots: dict[str, SlotChoice] = field(default_factory=dict)
    window: int | None = None  # for each model that the catalogue has none for
    windows: dict[str, int] = field(default_factory=dict)  # by model
    guard: bool = False  # PentAGI knows these windows
    server: str | None = None
    overrules: bool = False  # `window` replaces the catalogue's too
    reasoning: bool | None = None  # LLM_SERVER_PRESERVE_REASONING
    prefix: str = ""  # LLM_SERVER_PROVIDER
    tokens_a_minute: int | None = None
    in_pages: bool | None = None  # the provider was made in PentAGI's pages, and reads no YAML

    def slot(self, name: str) -> SlotChoice:
        own, every = self.slots.get(name, _NO_CHOICE), self.slots.get(ALL, _NO_CHOICE)
        return SlotChoice(
            own.model or every.model, own.max_tokens or every.max_tokens, own.prices or every.prices
        )

    def with_max_tokens(self, by_slot: dict[str, int]) -> "Lineup":
        changed = {
            slot: replace(self.slots.get(slot, _NO_CHOICE), max_tokens=value)
            for slot, value in by_slot.items()
        }
        return replace(self, slots=self.slots | changed)

    def without_max_tokens(self) -> "Lineup":
        slots = {name: replace(its, max_tokens=None) for name, its in self.slots.items()}
        return replace(self, slots=slots)

    def on_window(self, window: int, guard: bool) -> "Lineup":
        return replace(self, window=window, windows={}, guard=guard, overrules=True)

    def on_model(self, choice: str) -> "Lineup":
        slots = {name: SlotChoice(max_tokens=slot.max_tokens) for name, slot in self.slots.items()}
        if choice.startswith(OWN):
            return Lineup(choice, slots, server=self.server, reasoning=self.reasoning)
        return Lineup(choice, slots)


_NO_CHOICE = SlotChoice()


def window_label(window: int, guard: bool) -> str:
    return f"{units.window(window)}, {'with' if guard else 'no'} guard"
