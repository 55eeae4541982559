"""Fits the estimate's rates to the tokens that one model billed.

Each bill gives one equation. Say that its calls sent 20,000 bytes of system prompt, 9,000 runs of
letters and 4,000 digits, and were billed 12,500 tokens:

    20,000 * prompt_rate + 9,000 * run_rate + 4,000 * digit_rate + ... = 12,500

A flow has too few bills to find some 25 rates from nothing. So the unknowns are how far each rate
departs from the general one, and a ridge regression keeps those departures small unless the bills
insist. One more unknown scales all the rates together. A bill that is far off the others gets less
weight, over three rounds.

The error is found by cross-validation. The bills are split into five groups, and each group is
predicted by a fit to the other four. If 95% of the predictions are within 4%, the error is 4%.
"""

from collections.abc import Mapping, Sequence
from math import log1p, sqrt
from statistics import median
from typing import NamedTuple

from msgspec import structs
from propcache.api import cached_property

from summarizer.pentagi.catalogue import AGENTS
from summarizer.text.counts import TextCounts
from summarizer.text.kinds import DOUBTS, KINDS, RATES, SPREADS, VARIES, rates_of
from summarizer.tokens.estimator import GENERAL, Doubt, Estimator
from summarizer.tokens.least_squares import Equation, dot, solve

# The factors are those of a byte of a system prompt and of schemas, and then the rates.
_GENERAL_FACTORS = (GENERAL.prompt_byte, GENERAL.schema_byte, *RATES)
_SPREADS = (0.02, 0.02, *SPREADS)
# More text is never fewer tokens, and a long run of one kind, which a flow may lack, is not free.
_FLOORS = (0, 0, *rates_of(unpadded=0.04))
_COMMON_SPREAD = 0.2
_SCHEMA_SPREAD = 0.25  # of an agent's schemas, which vary with the release and the tools set up
_NOISE = 0.02  # of one bill, as a share
_OUTLIER = 0.06  # a bill this far off counts half
_FOLDS = 5
_COVERED = 0.95
_LEAST_ERROR = 0.03
_LEAST_ERROR_WITHOUT_AGENTS = 0.1  # single exchanges tell nothing of schemas
_TELLING = 0.003  # a kind whose doubt is this share of the bills keeps half of that doubt
_NOTHING = Estimator("general", 0, 0, 0, 0, rates_of(), 0)

# Each counts one term, so that the code that adds up tokens can add up terms too.
UNITS = [
    structs.replace(_NOTHING, prompt_byte=1),
    structs.replace(_NOTHING, schema_byte=1),
    *(structs.replace(_NOTHING, rates=rates_of(**{name: 1})) for name in KINDS),
]


class Sample(NamedTuple):
    """One bill: what its calls sent, and the input tokens that were billed."""

    terms: Sequence[float]  # in the order of UNITS
    billed: int
    calls: int = 1
    peak: float = 1  # the largest call's share of the tokens
    agent: str = ""  # blank for a single exchange
    schemas_known: bool = True  # otherwise `terms` has the catalogue's guess

    @property
    def size(self) -> float:
        return sum(self.terms[:4])

    @property
    def general(self) -> float:
        return dot(self.terms, _GENERAL_FACTORS)


class Fit:
    """The rates that explain some bills best, and how far they can be trusted."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples
        self._agents = sorted({sample.agent for sample in samples if not sample.schemas_known})
        self._unknowns = 1 + len(_SPREADS) + len(self._agents)
        self._equations = [self._equation(sample) for sample in samples]
        self._floors: list[Equation] = []
        scale = median(sample.billed / sample.general for sample in samples) if samples else 1
        self._solution = [(scale - 1) / _COMMON_SPREAD] + [0.0] * (self._unknowns - 1)
        for doubt in (3, 1, 1):
            self._weighted = [
                equation.times(
                    1 / sqrt(1 + (equation.shortfall(self._solution) / doubt / _OUTLIER) ** 2)
                )
                for equation in self._equations
            ]
            self._solution = self._solved(self._weighted)
            self._floors += [
                self._at_floor(at) for at, f in enumerate(self._factors()) if f < _FLOORS[at]
            ]

    def tokens(self, sample: Sample) -> float:
        return sample.billed * (1 - self._equation(sample).shortfall(self._solution))

    def estimator(self, summaries: TextCounts) -> Estimator:
        prompt, schema, *rates = map(max, self._factors(), _FLOORS)
        fitted = Estimator("fitted", self.error(), prompt, schema, 0, tuple(rates))
        return structs.replace(like(summaries, fitted), doubt=self._doubt(rates, summaries))

    def _doubt(self, rates: Sequence[float], summaries: TextCounts) -> Doubt:
        """Work out how unsure each rate still is.

        The more the bills hold of a kind, the surer it is.
        """
        billed = sum(sample.billed for sample in self.samples)
        terms = zip(*(sample.terms[2:] for sample in self.samples), strict=True)
        shares = [sum(term) / billed for term in terms]
        full = [doubt + abs(a - b) for doubt, a, b in zip(DOUBTS, rates, RATES, strict=True)]
        left = [d / (1 + d * share / _TELLING) for d, share in zip(full, shares, strict=True)]
        usual = dot(left, shares)
        unbilled = [
            max(least, varies * doubt) + usual * rate
            for least, varies, doubt, rate in zip(left, VARIES, DOUBTS, rates, strict=True)
        ]
        vouched = like(summaries, structs.replace(_NOTHING, rates=tuple(left)))
        return Doubt(vouched, structs.replace(vouched, rates=tuple(unbilled)), usual)

    @property
    def misfit(self) -> float:
        """How badly the fit explains the bills. Of two guesses at what was sent, the lower wins."""
        misses = (equation.shortfall(self._solution) / _OUTLIER for equation in self._equations)
        noise = (_OUTLIER / _NOISE) ** 2 * sum(log1p(miss**2) for miss in misses)
        return noise + dot(self._solution, self._solution)

    def tool_bytes(self) -> Mapping[str, int]:
        per_byte = self._factors()[1]
        strays = zip(self._agents, self._solution[1 + len(_SPREADS) :], strict=True)
        return {
            agent: max(0, round(AGENTS[agent].tool_bytes + by * _schema_spread(agent) / per_byte))
            for agent, by in strays
            if per_byte > 0
        }

    @cached_property
    def surprises(self) -> list[tuple[float, Sample]]:
        """For each bill, the share by which a fit that has not seen it falls short of it."""
        solutions = [
            self._solved(
                [equation for at, equation in enumerate(self._weighted) if self._fold(at) != fold]
            )
            for fold in range(min(_FOLDS, len(self.samples)))
        ]
        return [
            (self._equations[at].shortfall(solutions[self._fold(at)]), sample)
            for at, sample in enumerate(self.samples)
        ]

    def error(self) -> float:
        """Return the share that a prediction may be off by. Few bills give a wide error."""
        misses = [
            (abs(surprise), sample.billed / sample.calls) for surprise, sample in self.surprises
        ]
        least = _LEAST_ERROR if any(s.agent for s in self.samples) else _LEAST_ERROR_WITHOUT_AGENTS
        by_number = GENERAL.error / sqrt(max(1, len(self.samples)))
        return round(min(0.5, max(least, by_number, _covering(misses))), 3)

    def _fold(self, at: int) -> int:
        """Return a bill's group. Neighbours stay together, since they share most of their text."""
        return at // max(1, len(self.samples) // (4 * _FOLDS)) % _FOLDS

    def _solved(self, equations: Sequence[Equation]) -> list[float]:
        return solve([*equations, *self._floors], self._unknowns, _NOISE**2)

    def _equation(self, sample: Sample) -> Equation:
        """Make a bill's equation, in shares of the bill, so that all bills count alike."""
        guessed = "" if sample.schemas_known else sample.agent
        terms = [
            _COMMON_SPREAD * sample.general,
            *(term * spread for term, spread in zip(sample.terms, _SPREADS, strict=True)),
            *(sample.calls * _schema_spread(a) if a == guessed else 0 for a in self._agents),
        ]
        return Equation(terms, sample.billed - sample.general).times(1 / sample.billed)

    def _factors(self) -> list[float]:
        scale = 1 + _COMMON_SPREAD * self._solution[0]
        strays = zip(_GENERAL_FACTORS, _SPREADS, self._solution[1:], strict=False)
        return [general * scale + spread * by for general, spread, by in strays]

    def _at_floor(self, at: int) -> Equation:
        """Make an equation that outweighs any bill, and so holds one rate at its floor."""
        general, spread = _GENERAL_FACTORS[at], _SPREADS[at]
        terms = [0.0] * self._unknowns
        terms[0], terms[1 + at] = _COMMON_SPREAD * general, spread
        return Equation(terms, _FLOORS[at] - general).times(10 / spread)


def like(summaries: TextCounts, estimator: Estimator) -> Estimator:
    """Return the estimator, with simulated summaries priced as text like `summaries`."""
    return structs.replace(estimator, summary_byte=estimator.text(summaries) / summaries.size)


def _schema_spread(agent: str) -> float:
    return GENERAL.schemas(AGENTS[agent].tool_bytes) * _SCHEMA_SPREAD


def _covering(misses: Sequence[tuple[float, float]]) -> float:
    """Return the miss that nearly all stay within.

    Large calls weigh more, as verdicts turn on them.
    """
    left = _COVERED * sum(weight for _, weight in misses)
    for miss, weight in sorted(misses):
        left -= weight
        if left <= 0:
            return miss
    return 0
