"""PentAGI's agents and models, and each provider's defaults."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.resources import files

from summarizer.pentagi.settings import Role

DEFAULT_AGENT = "pentester"
_SUMMARIZER = "simple"  # the slot of a provider's configuration that writes summaries
_BORROWED_SLOTS = {
    "summarizer": _SUMMARIZER,
    "reporter": _SUMMARIZER,
    "memorist": "searcher",
    "tool_call_fixer": "simple_json",
}
_NEVER_CACHED = ("bedrock",)  # it caches only when asked to, and PentAGI does not ask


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
    """A model as it is served. These values travel together: another model brings its own."""

    label: str
    window: int | None = None  # what the model really holds
    guard_window: int | None = None  # what PentAGI believes; None means no guard
    prices: Prices | None = None
    provider: str = "custom"
    max_tokens: int | None = None
    bytes_per_token: float | None = None
    input_limit: int | None = None  # on the prompt alone, below the window
    output_limit: int | None = None  # PentAGI lowers max_tokens to it
    price_tier: int | None = None  # a prompt of more tokens costs more than `prices` say
    server: str | None = None  # the kind that serves it, where that is known
    tokens_a_minute: int | None = None  # the account's limit, which no single request may pass
    is_listed: bool = False  # in the catalogue. Another server's model may have the same name.
    trained_length: int | None = None  # past it, a server's flag alone gives no larger window
    parallel_slots: int | None = None  # requests that are served at once, and may share the window


def _rows(name: str) -> Iterator[dict[str, str]]:
    return csv.DictReader((files(__name__) / name).read_text("utf-8").splitlines())


def _key(row: dict[str, str]) -> str:
    return f"{row['provider']}/{row['name']}"


def _tokens(cell: str | None) -> int | None:
    return int(cell) if cell else None


def _model(row: dict[str, str]) -> Model:
    def cache_price(kind: str) -> float | None:
        cell = row.get(f"cache_{kind}_usd_per_mtok")
        return float(cell) if cell and row["provider"] not in _NEVER_CACHED else None

    window, checked = _tokens(row["context_window"]), _CHECKED_LIMITS.get(_key(row), {})
    prices = Prices(
        float(row["input_usd_per_mtok"]),
        float(row["output_usd_per_mtok"]),
        cache_price("read"),
        cache_price("write"),
    )
    return Model(
        _key(row),
        window,
        window,
        prices,
        row["provider"],
        input_limit=_tokens(checked.get("input_limit")),
        output_limit=_tokens(row.get("max_output_tokens")),
        price_tier=_tokens(checked.get("price_tier")),
        is_listed=True,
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
# The tools with which an agent ends its work, or waits for the user.
BARRIER_AGENTS = {
    name: row["agent"] for row in _rows("agents.csv") for name in row["barrier_tools"].split()
}
BARRIER_TOOLS = frozenset(BARRIER_AGENTS)
_CHECKED_LIMITS = {_key(row): row for row in _rows("model_limits.csv")}
MODELS = {model.label: model for model in map(_model, _rows("models.csv"))}
# Earlier releases' defaults. The release that has the guard no longer lists them.
MODELS |= {
    _key(row): replace(_model(row), guard_window=None) for row in _rows("earlier_models.csv")
}
_SLOTS = {(row["provider"], row["agent"]): row for row in _rows("agent_models.csv")}
SLOTS = tuple(dict.fromkeys(slot for _, slot in _SLOTS))  # of a provider's configuration
PROVIDERS = tuple(dict.fromkeys(name for (name, _), row in _SLOTS.items() if row["model"]))


def slot_of(kind: str) -> str:
    """Return the slot that serves an agent, or a kind of single exchange."""
    return _BORROWED_SLOTS.get(kind, kind)


def default_slots(provider: str) -> dict[str, tuple[str, int]]:
    """Return each slot's model and max_tokens when PentAGI has no file. Ollama's have no model."""
    return {
        slot: (row["model"], int(row["max_tokens"]))
        for (name, slot), row in _SLOTS.items()
        if name == provider
    }
