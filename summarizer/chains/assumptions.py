"""The figures that a replay needs and a history does not hold, such as a summary's size.

A value that the operator typed comes first, then one measured from the flow, then a default.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median, mode
from typing import NamedTuple

from summarizer import limits
from summarizer.chains.messages import size_of

SUMMARY_BYTES = 4096
BYTES_PER_TOKEN = 3.2
RESERVE_TOKENS = 4096
ID_BYTES = 29
CACHE_HITS = 1.0


@dataclass(frozen=True)
class Assumptions:
    """The values from one source. None leaves a value to the next source."""

    summary_bytes: int | None = None
    bytes_per_token: float | None = None
    reserve_tokens: int | None = None
    tool_bytes: int | None = None
    id_bytes: int | None = None
    restore: bool | None = None
    cache_hits: float | None = None
    max_result_bytes: int | None = None

    def given(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}


class Number(NamedTuple):
    """An assumption that can be typed, with its bounds and its help text."""

    name: str
    label: str
    least: float
    most: float
    help: str

    @property
    def is_whole(self) -> bool:
        return isinstance(self.least, int)


RATIO = Number(
    "bytes_per_token",
    "Bytes per token",
    0.5,
    20.0,
    "One ratio for all text, in place of the estimate. Prose runs at 4.7, scan output at 2.3.",
)
NUMBERS = (
    Number(
        "summary_bytes",
        "Summary size, bytes",
        1,
        limits.MB,
        "Summaries tend to be 3 to 8 KB, whatever they replace.",
    ),
    RATIO,
    Number(
        "reserve_tokens",
        "Answer reserve, tokens",
        0,
        limits.NUMBER.most,
        "The least room for an answer. Typed, it stands in for a max_tokens that is not given.",
    ),
    Number(
        "tool_bytes",
        "Tool schemas, bytes",
        0,
        limits.NUMBER.most,
        "Sent with every call. Graphiti adds about 4100.",
    ),
    Number(
        "id_bytes",
        "Call id size, bytes",
        1,
        1024,
        "Anthropic 30, DeepSeek 32, GLM 25, Gemini 8, Mistral 9, Kimi 33.",
    ),
    Number(
        "cache_hits",
        "Cache hits, 0 to 1",
        0.0,
        1.0,
        "Of the tokens that a provider could read from its cache, the share that it does.",
    ),
    Number(
        "max_result_bytes",
        "Largest tool result, bytes",
        256,
        limits.NUMBER.most,
        "A what-if: longer results count as cut to this size. PentAGI has no such setting.",
    ),
)


def measured(summary_sizes: Iterable[int], call_ids: Iterable[str]) -> Assumptions:
    """Take the usual size of a summary and of a call's id from those that a run recorded."""
    sizes = [*filter(None, summary_sizes)]
    ids = [size_of(call_id) for call_id in call_ids if 0 < len(call_id) <= 256]
    return Assumptions(int(median(sizes)) if sizes else None, id_bytes=mode(ids) if ids else None)
