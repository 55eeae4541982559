"""The tokens that each feature of a text costs. docs/speed.md says how they were measured."""

from operator import attrgetter
from typing import NamedTuple

from summarizer.text.counts import TextCounts


class Kind(NamedTuple):
    """The price of one feature, in tokens for each one that `TextCounts` has counted."""

    rate: float
    doubt: float  # by how much vocabularies and texts differ from that
    spread: float  # how freely a bill moves the rate, besides what all rates do together
    varies: float = 0.15  # the share of the doubt that is between texts, and outlasts any bill


KINDS = {
    "unpadded": Kind(0.1, 0, 0.04),
    "padding": Kind(0.034, 0.028, 0.02),
    "runs": Kind(0.561, 0.065, 0.15),
    "messages": Kind(4, 1, 10),
    "gaps": Kind(0.771, 0, 0.2),
    "breaks": Kind(0.493, 0.611, 0.3),
    "numbers": Kind(0.647, 0.549, 0.4, varies=0.45),
    "digits": Kind(0.546, 0.081, 0.4),
    "figures": Kind(0, 0.378, 0.1),
    "fragments": Kind(0, 0.75, 0.1, varies=1),
    "humps": Kind(1.091, 0.321, 0.4),
    "capitals": Kind(0.357, 0.236, 0.15),
    "longs": Kind(0.374, 0.613, 0.3),
    "foreign": Kind(0.94, 0.944, 0.5, varies=1),
    "scrambled": Kind(0.701, 0.153, 0.2),
    "marks": Kind(0.281, 0.444, 0.25, varies=1),
    "controls": Kind(1.092, 0.209, 0.2),
    "accents": Kind(0.393, 0.346, 0.2, varies=1),
    "cyrillic": Kind(0.071, 0.106, 0.06, varies=1),
    "wide": Kind(0.235, 0.273, 0.15, varies=1),
    "dense": Kind(0.137, 0.143, 0.08, varies=1),
    "joining": Kind(0.079, 0.153, 0.08, varies=1),
    "rare": Kind(0.476, 0.5, 0.3, varies=1),
    "unexamined": Kind(0.03, 0.08, 0.04, varies=1),
    "lost": Kind(1, 0.4, 0.2),
}
RATES, DOUBTS, SPREADS, VARIES = (
    tuple(map(float, column)) for column in zip(*KINDS.values(), strict=True)
)
amounts = attrgetter(*KINDS)


def rates_of(**given: float) -> tuple[float, ...]:
    return tuple(given.get(name, 0.0) for name in KINDS)


def usual_tokens(counts: TextCounts) -> float:
    return sum(rate * amount for rate, amount in zip(RATES, amounts(counts), strict=True))
