"""Works out how far off the estimate of some requests may be, given the text that they hold."""

from collections.abc import Sequence
from math import ceil

from summarizer.record.run_log import Exchange
from summarizer.tokens.estimator import Estimator


def error_of(estimator: Estimator, tokens: Sequence[float], doubts: Sequence[float]) -> float:
    """Return the widest error, as a share, of any request that could be the largest.

    Only those matter, since a verdict turns on the largest request.
    """
    least = max(tokens, default=0) / (1 + estimator.error)
    shares = [
        doubt / n for n, doubt in zip(tokens, doubts, strict=True) if n + doubt >= least and n
    ]
    unusual = max(shares, default=0) - (estimator.doubt.usual if estimator.doubt else 0)
    return ceil(1000 * (estimator.error + max(0, unusual)) - 1e-6) / 1000


def exchange_error(estimator: Estimator, exchanges: Sequence[Exchange]) -> float:
    estimator = estimator.uncounted or estimator
    if not estimator.doubt:
        return estimator.error
    doubts = [*map(estimator.doubt.unbilled.exchange, exchanges)]
    return error_of(estimator, [*map(estimator.exchange, exchanges)], doubts)
