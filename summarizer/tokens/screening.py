"""Keeps from a fit the bills that are not for the text that was stored."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

from summarizer.tokens.fitting import Fit, Sample

_PLAUSIBLE = 0.55, 2.5  # billed tokens against the general estimate, in any vocabulary
_LEAST_SHORTFALL = 0.07
_LONE_SHORTFALL = 0.3  # bills of one or two sizes can be this far off for their text alone
_LEAST_EXCESS = 0.05
_AN_EXTRA_CALL = 0.6  # of an average one, since the first calls are the smallest


class Screened(NamedTuple):
    fit: Fit
    cut_prompts: bool


def fit_honest_bills(samples: Sequence[Sample], unstored_answers: int) -> Screened:
    """`unstored_answers` is the most calls that may have been billed and left no turn."""
    least, most = _PLAUSIBLE
    samples = [each for each in samples if 0 < each.billed <= most * each.general]
    plausible = [each for each in samples if each.billed >= least * each.general]
    fit = Fit(plausible)
    if unstored_answers and (overbilled := _overbilled(fit)[:unstored_answers]):
        samples = [each for each in samples if each not in overbilled]
        fit = Fit([each for each in plausible if each not in overbilled])
    below = _below_a_ceiling(samples, fit)
    return Screened(below or fit, below is not None)


def _overbilled(fit: Fit) -> list[Sample]:
    """The most evident first."""
    found = [
        (surprise, each)
        for surprise, each in fit.surprises
        if each.agent and surprise > max(_LEAST_EXCESS, _AN_EXTRA_CALL / (each.calls + 1))
    ]
    return [each for _, each in sorted(found, key=lambda pair: -pair[0])]


def _below_a_ceiling(samples: Sequence[Sample], fit: Fit) -> Fit | None:
    """A fit of the smaller calls alone, if the server cut the larger ones, as Ollama does.

    No call is billed more than such a server reads, so the calls that should have been larger
    than any bill shows are put to the test.
    """
    ceiling = max((each.billed / each.calls for each in samples), default=0)
    # A fit that cuts have lowered would take a cut call for a whole one.
    peaks = [(each.peak * max(each.general, fit.tokens(each)), each) for each in samples]
    trusted = {id(each) for each in fit.samples}
    small = Fit([e for peak, e in peaks if peak < 0.9 * ceiling and id(e) in trusted])
    large = [(small.tokens(each), each) for each in samples]
    large = [(tokens, each) for tokens, each in large if tokens * each.peak > 1.1 * ceiling]
    shortfall = 1 - sum(each.billed for _, each in large) / (sum(t for t, _ in large) or 1)
    sizes = {round(log(1 + each.size, 1.1)) for _, each in large}
    least = _LEAST_SHORTFALL if len(sizes) > 2 else _LONE_SHORTFALL
    is_cut = bool(large) and shortfall > least and shortfall > small.error()
    return small if is_cut else None
