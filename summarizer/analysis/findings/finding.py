"""The record of one finding, and the phrases that several rules share."""

from typing import Literal, NamedTuple

from summarizer.analysis.chain_result import ChainResult
from summarizer.deployment.serving import Serving
from summarizer.pentagi.settings import variables_of

Severity = Literal["error", "warning", "note"]


class Finding(NamedTuple):
    severity: Severity
    title: str
    result: ChainResult | None  # None for a single exchange, which belongs to no chain
    call: int
    facts: str
    advice: str
    weight: float = 0  # orders findings of one kind
    result_cap: int | None = None  # tool results of at most this size would fit


def variable_name(result: ChainResult, field: str) -> str:
    return next(v.name for v in variables_of(result.chain.role) if v.setting.field == field)


def best_room(serving: Serving) -> str:
    """Say how much room there is at best, and whether that takes a lower max_tokens."""
    lowest = "even with the lowest max_tokens " if serving.best_room != serving.room else ""
    return f"{lowest}there is room for {max(0, serving.best_room):,}"
