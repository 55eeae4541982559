"""What PentAGI recorded of a run besides its text: the models, the bill and the summaries.

These records are stored, so new fields need defaults.
"""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct, structs

from summarizer.chains.counts import TextCounts


class ModelName(Struct, frozen=True, omit_defaults=True):
    """As a row or a trace names it. Blank when the source does not say."""

    provider: str = ""
    name: str = ""


class Usage(Struct, frozen=True, omit_defaults=True):
    input: int = 0  # includes the cached tokens
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    input_dollars: float = 0
    output_dollars: float = 0


def total_usage(usages: Iterable[Usage]) -> Usage:
    return Usage(*map(sum, zip(*map(structs.astuple, usages), strict=True)))


class Bill(Struct, frozen=True):
    """The usage of the calls that wrote some turns: one row's, or one generation's."""

    first: int  # the turns, from 0
    last: int  # one less than `first` when none of its answers was stored
    usage: Usage
    model: ModelName = ModelName()


class Span(Struct, frozen=True, array_like=True):
    """The part of a history that a summary stands for."""

    first: int  # turns, from 0; or sections, for a summary of requests
    last: int
    of_requests: bool = False
    again: bool = False  # all that it replaced was one summary


class RecordedSummary(Struct, frozen=True, array_like=True):
    span: Span
    size: int  # of its text
    cut: bool = False  # its prompt lost its middle, so the turns came back smaller or fewer


class ChainLog(Struct, frozen=True, omit_defaults=True):
    model: ModelName = ModelName()
    max_tokens: int | None = None  # only a trace has it
    bills: tuple[Bill, ...] = ()
    summaries: tuple[RecordedSummary, ...] = ()  # in the order that they were written
    # Each restore renders the system prompt anew, and a history holds only the last one.
    system_sizes: tuple[tuple[int, int], ...] = ()  # from which turn on, and the size


class Exchange(Struct, frozen=True, omit_defaults=True):
    """A single exchange: a call by the summarizer, an adviser, a reflector or the fixer."""

    kind: str  # the row's type
    system: TextCounts
    prompt: TextCounts
    answer: TextCounts
    model: ModelName = ModelName()
    usage: Usage = Usage()
    max_tokens: int | None = None
    task_id: int | None = None
    condensed_a_chain: bool = False  # a replay makes its own calls in place of these


class FlowLog(Struct, frozen=True, omit_defaults=True):
    exchanges: tuple[Exchange, ...] = ()
    started: datetime | None = None
