"""A change to a deployment, and the names and spellings that changes have.

A change is named as in a query string. `window=32K` is about every model, `window.MODEL` about
one, and `max_tokens.SLOT` about one slot. The part before the dot is its kind, and the part after
it is its subject.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import astuple
from typing import NamedTuple

from summarizer import units
from summarizer.deployment.sources import TYPED
from summarizer.errors import InputError
from summarizer.pentagi.catalogue import SLOTS, Prices
from summarizer.pentagi.settings import BY_NAME, Preset

ALL = "all"  # the subject that stands for every slot
UNKNOWN = "unknown"  # the value that forgets a window, a server, a price or a release

# In the order in which one source's changes are made: a model first, and then what describes it.
KINDS = (
    *("pentagi", "prefix", "reasoning", "config_path", "named_slots", "default_model"),
    *("model", "endpoint", "in_pages", "server", "window", "guard", "tokens_a_minute"),
    *("trained_length", "parallel_slots", "price", "max_tokens", "refusal"),
    *BY_NAME,
)
OF_FILES_ONLY = ("config_path", "named_slots", "default_model", "endpoint")
BY_SLOT = ("model", "price", "max_tokens")
BY_MODEL = ("server", "window", "guard", "tokens_a_minute", "trained_length", "parallel_slots")


class Change(NamedTuple):
    name: str
    value: str  # checked, and in its one plain spelling
    source: str = TYPED

    @property
    def kind(self) -> str:
        return self.name.partition(".")[0]

    @property
    def subject(self) -> str | None:
        _, dot, subject = self.name.partition(".")
        return subject if dot else None


def in_order(changes: Iterable[Change]) -> list[Change]:
    """Sort changes that were made together, the general before the particular."""

    def place(change: Change) -> tuple[int, bool, bool]:
        return KINDS.index(change.kind), change.subject is not None, change.subject != ALL

    return sorted(changes, key=place)


def is_change_name(name: str) -> bool:
    kind, dot, subject = name.partition(".")
    if not dot:
        return kind in KINDS and kind not in ("price", "max_tokens")
    return kind in (*BY_MODEL, "refusal") or (kind in BY_SLOT and subject in (ALL, *SLOTS))


def as_values(changes: Iterable[Change]) -> dict[str, str]:
    return {change.name: change.value for change in changes}


def without_superseded(older: Mapping[str, str], newer: Mapping[str, str]) -> dict[str, str]:
    """Leave out the older values that newer ones replace, so that the rest can go together.

    A value for every agent replaces each agent's own. Another model also replaces what described
    the old one, and another window its guard.
    """
    general = {name.partition(".")[0] for name in newer if name.partition(".")[2] in ("", ALL)}
    if "model" in general:
        general |= {"price", *BY_MODEL}
    if "window" in general:
        general.add("guard")
    return {
        name: value
        for name, value in older.items()
        if name not in newer and name.partition(".")[0] not in general
    }


def of_settings(preset: Preset, source: str = TYPED) -> list[Change]:
    values = preset.values().items()
    return [Change(name, BY_NAME[name].spell(value), source) for name, value in values]


def of_max_tokens(by_slot: Mapping[str, int]) -> list[Change]:
    return [Change(f"max_tokens.{slot}", str(tokens)) for slot, tokens in by_slot.items()]


def spell_switch(value: bool | None) -> str:
    return UNKNOWN if value is None else str(value).lower()


def spell_prices(prices: Prices | None) -> str:
    if prices is None:
        return UNKNOWN
    amounts = ("" if amount is None else f"{amount:.10g}" for amount in astuple(prices))
    return ",".join(amounts).rstrip(",")


def parse_prices(text: str) -> Prices:
    try:
        amounts = [float(part) if part.strip() else None for part in text.split(",")]
    except ValueError:
        amounts = []
    match amounts:
        case [float(read), float(written), *cache] if len(cache) <= 2:
            if all(0 <= (amount or 0) < math.inf for amount in amounts):
                return Prices(read, written, *cache)
    raise InputError("Give dollars for a million tokens: input,output[,cache read,cache write].")


_LABELS = {
    "pentagi": "PentAGI's release",
    "prefix": "LiteLLM's prefix",
    "reasoning": "Reasoning is sent back",
    "in_pages": "Provider made in PentAGI's pages",
    "config_path": "The provider's YAML",
    "refusal": "Cause of the refusal",
    "tokens_a_minute": "Tokens a minute",
    "trained_length": "Trained length",
    "parallel_slots": "Requests served at once",
    "max_tokens": "max_tokens",
}


def label_of(name: str) -> str:
    """Return what a page calls the value of that name."""
    kind, _, subject = name.partition(".")
    label = _LABELS.get(kind, kind if kind.isupper() else kind.capitalize())
    if not subject or kind == "refusal":
        return label
    return f"{label} of {'every agent' if subject == ALL else units.one_line(subject, 60)}"
