"""What calls cost, in tokens and, where each model has a price, in dollars."""

from collections.abc import Iterable
from typing import NamedTuple

from summarizer import units
from summarizer.deployment.serving import Serving

_PER = 1_000_000


class Cost(NamedTuple):
    tokens: int
    dollars: float | None  # None when a model has no price

    @property
    def order(self) -> tuple[float, int]:
        """A key to sort costs by. Free and unpriced models go by their tokens."""
        return self.dollars or 0, self.tokens

    def change_from(self, before: "Cost") -> str:
        if before.dollars and self.dollars is not None:
            return units.change(before.dollars, self.dollars)
        return units.change(before.tokens, self.tokens)

    def __str__(self) -> str:
        if self.dollars is not None:
            return units.dollars(self.dollars)
        return (
            f"{self.tokens / _PER:,.1f} million tokens"
            if self.tokens >= 10 * _PER
            else f"{self.tokens:,} tokens"
        )


class Traffic(NamedTuple):
    """The tokens sent to one model, and those that it wrote."""

    serving: Serving
    read: float = 0
    written: float = 0
    cacheable: float | None = None  # of those read; None for calls that use no cache

    def cost(self, cache_hits: float | None = None) -> Cost:
        tokens, prices = round(self.read + self.written), self.serving.model.prices
        if prices is None:
            return Cost(tokens, None)
        read = self.read * prices.input
        if prices.cache_read is not None and self.cacheable is not None:
            hits = self.cacheable * (self.serving.cache_hits if cache_hits is None else cache_hits)
            missed = prices.input if prices.cache_write is None else prices.cache_write
            read = hits * prices.cache_read + (self.read - hits) * missed
        return Cost(tokens, (read + self.written * prices.output) / _PER)


def total_cost(costs: Iterable[Cost]) -> Cost:
    """Add costs up. The sum has dollars only if every model that is called has a price."""
    every = list(costs)
    priced = [cost.dollars for cost in every if cost.dollars is not None]
    is_priced = priced and all(cost.dollars is not None for cost in every if cost.tokens)
    return Cost(sum([cost.tokens for cost in every]), sum(priced) if is_priced else None)
