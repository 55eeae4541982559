"""Token counts in place of the estimate, by a tokenizer or by the operator's own server.

Either one counts each message once. The counts go into a history, so a replay still only adds.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct, structs

from summarizer.chains.history import History, Turn, build_history
from summarizer.chains.messages import Json, Outline
from summarizer.record.run_log import ChainLog
from summarizer.text.counts import TextCounts

_REPAIR_TOKENS = 25  # of a call or a result that PentAGI adds, which no stored message holds


class Count(NamedTuple):
    """The tokens of one message."""

    tokens: int
    reasoning: int = 0  # which is not in `tokens`. With 0, any reasoning stays an estimate.


class Counting(Struct, frozen=True):
    """Who counted a flow, and what else that counter found out. It is stored."""

    source: Literal["tokenizer", "server"]
    model: str = ""  # whose tokens a server counted
    frame_tokens: int = 0  # that the chat template adds to every request
    # Tokens to a byte, in samples of the text that is not there to be counted.
    schema_byte: float = 0
    summary_byte: float = 0


BY_TOKENIZER = Counting("tokenizer")


class Counter(Protocol):
    @property
    def counting(self) -> Counting: ...

    def count(self, stored: Json) -> Count:
        """Count one message in PentAGI's stored form."""

    def count_schemas(self, tools: bytes) -> int:
        """Count a JSON list of tools' schemas. Return 0 to leave them to the estimate."""


class ChainCounts(NamedTuple):
    counting: Counting
    messages: Sequence[Count]
    schema_bytes: int = 0
    schema_tokens: int = 0


def counted_history(
    outlines: Sequence[Outline], counts: ChainCounts, *, running: bool, log: ChainLog
) -> History:
    """Build a chain's history, with the counted tokens beside what the estimate needs."""
    outlines = [*map(_with_counted_reasoning, outlines, counts.messages)]
    tokens = [count.tokens for count in counts.messages]
    history = build_history(outlines, running=running, tokens=tokens, log=log)
    schemas = TextCounts(counts.schema_bytes, tokens=counts.schema_tokens)
    return replace(
        history.with_turns(_with_repairs),
        # Every request has the system prompt, so the template's own tokens go with that.
        system_counts=_with_more_tokens(history.system_counts, counts.counting.frame_tokens),
        schema_counts=schemas if schemas.tokens else None,
    )


def _with_counted_reasoning(outline: Outline, count: Count) -> Outline:
    if not outline.reasoning:
        return outline
    return structs.replace(outline, reasoning=_with_more_tokens(outline.reasoning, count.reasoning))


def _with_repairs(turn: Turn) -> Turn:
    if not (repairs := len(turn.missing_calls) + len(turn.missing_results)):
        return turn
    return structs.replace(turn, counts=_with_more_tokens(turn.counts, repairs * _REPAIR_TOKENS))


def _with_more_tokens(counts: TextCounts, tokens: int) -> TextCounts:
    return structs.replace(counts, tokens=counts.tokens + tokens)
