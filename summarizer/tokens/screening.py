"""Keeps a fit away from bills that are not for the stored text, such as those of cut prompts."""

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
    """Fit the bills that are plausible, and tell whether the server cut long prompts.

    `unstored_answers` is the most calls that may have been billed and left no turn.
    """
    least, most = _PLAUSIBLE
    samples = [sample for sample in samples if 0 < sample.billed <= most * sample.general]
    plausible = [sample for sample in samples if sample.billed >= least * sample.general]
    fit = Fit(plausible)
    if unstored_answers and (overbilled := _overbilled(fit)[:unstored_answers]):
        samples = [sample for sample in samples if sample not in overbilled]
        fit = Fit([sample for sample in plausible if sample not in overbilled])
    below = _below_a_ceiling(samples, fit)
    return Screened(below or fit, below is not None)


def _overbilled(fit: Fit) -> list[Sample]:
    """List the bills that seem to include a call that left no turn, the most evident first."""
    found = [
        (surprise, sample)
        for surprise, sample in fit.surprises
        if sample.agent and surprise > max(_LEAST_EXCESS, _AN_EXTRA_CALL / (sample.calls + 1))
    ]
    return [sample for _, sample in sorted(found, key=lambda pair: -pair[0])]


def _below_a_ceiling(samples: Sequence[Sample], fit: Fit) -> Fit | None:
    """Return a fit of the smaller calls alone, if the server cut the larger ones.

    Such a server never bills more than it reads. So this takes the calls that should have been
    larger than any bill, and tests whether their bills fall short.
    """
    ceiling = max((sample.billed / sample.calls for sample in samples), default=0)
    # A fit that cuts have lowered would take a cut call for a whole one.
    peaks = [(sample.peak * max(sample.general, fit.tokens(sample)), sample) for sample in samples]
    trusted = {id(sample) for sample in fit.samples}
    small = Fit([e for peak, e in peaks if peak < 0.9 * ceiling and id(e) in trusted])
    large = [(small.tokens(sample), sample) for sample in samples]
    large = [(tokens, sample) for tokens, sample in large if tokens * sample.peak > 1.1 * ceiling]
    shortfall = 1 - sum(sample.billed for _, sample in large) / (sum(t for t, _ in large) or 1)
    sizes = {round(log(1 + sample.size, 1.1)) for _, sample in large}
    least = _LEAST_SHORTFALL if len(sizes) > 2 else _LONE_SHORTFALL
    is_cut = bool(large) and shortfall > least and shortfall > small.error()
    return small if is_cut else None
