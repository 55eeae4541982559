"""PentAGI's agents and models, and which model serves which agent."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.resources import files

from summarizer import units
from summarizer.settings import Role

DEFAULT_AGENT = "pentester"
_SUMMARIZER = "simple"  # the slot of a provider's configuration that writes summaries
_BORROWED_SLOTS = {"reporter": _SUMMARIZER, "memorist": "searcher"}


@dataclass(frozen=True)
class Agent:
    name: str
    role: Role
    restored: bool
    system_prompt_bytes: int
    tool_bytes: int


@dataclass(frozen=True)
class Prices:
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True)
class Model:
    label: str
    window: int | None = None  # what the model really holds
    guard_window: int | None = None  # what PentAGI believes; None means no guard
    prices: Prices | None = None
    provider: str = "ollama"  # whose default max_tokens apply
    max_tokens: int | None = None
    bytes_per_token: float | None = None


@dataclass(frozen=True)
class Lineup:
    """The model of each agent: one for all, or a provider's defaults."""

    model: Model
    by_slot: dict[str, Model] = field(default_factory=dict, hash=False)
    phrase: str = ""  # for use in a sentence, where the label would not do

    def __str__(self) -> str:
        return self.phrase or self.label

    @property
    def label(self) -> str:
        return self.model.label

    @property
    def summarizer(self) -> Model:
        return self.model_for(_SUMMARIZER)

    def model_for(self, agent: str) -> Model:
        return self.by_slot.get(_BORROWED_SLOTS.get(agent, agent), self.model)


def _rows(name: str) -> Iterator[dict[str, str]]:
    return csv.DictReader((files(__name__) / name).read_text("utf-8").splitlines())


def _model(row: dict[str, str]) -> Model:
    def price(kind: str) -> float | None:
        cell = row[f"{kind}_usd_per_mtok"]
        return float(cell) if cell else None

    window = int(row["context_window"]) if row["context_window"] else None
    prices = Prices(
        float(row["input_usd_per_mtok"]),
        float(row["output_usd_per_mtok"]),
        price("cache_read"),
        price("cache_write"),
    )
    return Model(f"{row['provider']}/{row['name']}", window, window, prices, row["provider"])


def _provider(name: str) -> Lineup:
    by_slot = {
        slot: MODELS[f"{name}/{row['model']}"]
        for (provider, slot), row in _SLOTS.items()
        if provider == name
    }
    return Lineup(
        replace(by_slot[DEFAULT_AGENT], label=f"{name}, default models"),
        by_slot,
        f"the default models of {name}",
    )


AGENTS = {
    row["agent"]: Agent(
        row["agent"],
        "assistant" if row["settings"] == "assistant" else "agent",
        row["restored"] == "yes",
        int(row["system_prompt_bytes"]),
        int(row["tool_schema_bytes"]),
    )
    for row in _rows("agents.csv")
}
BARRIER_TOOLS = frozenset(
    name for row in _rows("agents.csv") for name in row["barrier_tools"].split()
)
MODELS = {model.label: model for model in map(_model, _rows("models.csv"))}
_SLOTS = {(row["provider"], row["agent"]): row for row in _rows("agent_models.csv")}
PROVIDERS = {name: _provider(name) for (name, _), row in _SLOTS.items() if row["model"]}
LINEUPS = PROVIDERS | {key: Lineup(model) for key, model in MODELS.items()}
NO_WINDOW = Lineup(Model("no window"))


def with_window(window: int, guard: bool) -> Lineup:
    label = f"{units.window(window)}, {'with' if guard else 'no'} guard"
    phrase = f"a window of {units.window(window)} with {'the' if guard else 'no'} guard"
    return Lineup(Model(label, window, window if guard else None), phrase=phrase)


def configured_max_tokens(model: Model, agent: str) -> int:
    slot = _SLOTS[model.provider, _BORROWED_SLOTS.get(agent, agent)]
    return model.max_tokens or int(slot["max_tokens"])
