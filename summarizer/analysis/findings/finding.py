from typing import Literal, NamedTuple

from summarizer.analysis.measures import ChainResult
from summarizer.analysis.scenario import Chain
from summarizer.settings import variables_of

Severity = Literal["error", "warning", "note"]


class Finding(NamedTuple):
    severity: Severity
    title: str
    chain: Chain
    call: int
    facts: str
    advice: str
    weight: float = 0  # orders findings of one kind


def variable_name(result: ChainResult, field: str) -> str:
    return next(v.name for v in variables_of(result.chain.role) if v.setting.field == field)
