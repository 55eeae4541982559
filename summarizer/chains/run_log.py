"""What PentAGI recorded of a run besides its text: the models, the bill and the summaries.

These records are stored, so new fields need defaults.
"""

from datetime import datetime

from msgspec import Struct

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


class Bill(Struct, frozen=True):
    """The usage of the calls that wrote some turns: one row's, or one generation's."""

    first: int  # the turns, from 0
    last: int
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


class ChainLog(Struct, frozen=True, omit_defaults=True):
    model: ModelName = ModelName()
    max_tokens: int | None = None  # only a trace has it
    bills: tuple[Bill, ...] = ()
    summaries: tuple[RecordedSummary, ...] = ()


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
