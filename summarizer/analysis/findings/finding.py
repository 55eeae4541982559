from typing import Literal, NamedTuple

from summarizer.analysis.chain_result import ChainResult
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
