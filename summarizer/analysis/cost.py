"""The agents' input plus the summarizer's input and output. Agents' output never changes."""

from collections.abc import Sequence
from typing import NamedTuple

from summarizer import units
from summarizer.analysis.scenario import Setup
from summarizer.catalogue import Prices
from summarizer.engine.replay import Replay

_PER = 1_000_000


class Cost(NamedTuple):
    tokens: int
    dollars: float | None  # None when a model has no price

    @property
    def amount(self) -> float:
        """What to compare by. A free model is compared by its tokens too."""
        return self.dollars or self.tokens

    def __str__(self) -> str:
        return units.dollars(self.dollars) if self.dollars else f"{self.tokens:,} tokens"


def chain_cost(replay: Replay, tokens: Sequence[int], setup: Setup) -> Cost:
    read = (
        sum((2400 + min(summary.prompt_size, 65536)) for summary in replay.summaries)
        / setup.bytes_per_token
    )
    written = sum(summary.text.size for summary in replay.summaries) / setup.bytes_per_token
    all_tokens = sum(tokens) + round(read + written)
    agent, summarizer = setup.model.prices, setup.summarizer.prices
    if agent is None or summarizer is None:
        return Cost(all_tokens, None)
    dollars = _input_price(replay, tokens, agent, setup.plan.tool_bytes)
    return Cost(
        all_tokens, (dollars + read * summarizer.input + written * summarizer.output) / _PER
    )


def total_cost(costs: Sequence[Cost]) -> Cost:
    priced = [cost.dollars for cost in costs if cost.dollars is not None]
    dollars = sum(priced) if len(priced) == len(costs) else None
    return Cost(sum(cost.tokens for cost in costs), dollars)


def _input_price(replay: Replay, tokens: Sequence[int], prices: Prices, schemas: int) -> float:
    if prices.cache_read is None:
        return sum(tokens) * prices.input
    # The schemas come first in a request, so they are cached from the second call on.
    later_calls = zip(tokens[1:], replay.intact[1:], replay.sizes[1:], strict=True)
    cached = sum(
        count * (intact + schemas) / max(1, size + schemas) for count, intact, size in later_calls
    )
    write = prices.input if prices.cache_write is None else prices.cache_write
    return cached * prices.cache_read + (sum(tokens) - cached) * write
