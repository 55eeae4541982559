"""Works out a model's prices from the tokens and the dollars in its bills."""

from collections.abc import Sequence

from summarizer.pentagi.catalogue import Prices
from summarizer.record.run_log import Usage, total_usage
from summarizer.tokens.least_squares import Equation, solve

_PER = 1_000_000


def prices_of(usages: Sequence[Usage]) -> Prices | None:
    priced = [
        usage for usage in usages if usage.input and (usage.input_dollars or usage.output_dollars)
    ]
    if not priced:
        return None
    billed = total_usage(priced)
    flat = _PER * billed.input_dollars / billed.input
    # Where the bills cannot tell the three input prices apart, each stays at their average.
    changes = solve([_equation(usage, flat) for usage in priced], 3, ridge=1e-9)
    fresh, read, written = (_tidy(flat + change) for change in changes)
    return Prices(
        fresh,
        _tidy(_PER * billed.output_dollars / max(1, billed.output)),
        read if billed.cache_read else None,
        written if billed.cache_write else None,
    )


def _equation(usage: Usage, flat: float) -> Equation:
    fresh = max(0, usage.input - usage.cache_read - usage.cache_write)
    kinds = fresh, usage.cache_read, usage.cache_write
    return Equation(kinds, _PER * usage.input_dollars - flat * sum(kinds)).times(1 / sum(kinds))


def _tidy(price: float) -> float:
    return max(0.0, round(price, 5))
