"""Of the values that explain a run, those that a person would have chosen."""

from collections.abc import Iterator
from math import ceil

from summarizer.flows.settings_used.inquiry import ROUND_STEPS, Inquiry, value_of, varied
from summarizer.flows.settings_used.recorded_summaries import Trial
from summarizer.pentagi.settings import Variable, variables_of

_COARSE = 1000


def likeliest(inquiry: Inquiry) -> Trial:
    """Each value becomes PentAGI's default if that does as well, or else a round number."""
    trial = inquiry.closest
    for variable in variables_of(inquiry.role):
        trial = varied(trial, variable.setting.field, next(_values(inquiry, trial, variable)))
    return trial


def _values(inquiry: Inquiry, trial: Trial, variable: Variable) -> Iterator[int]:
    """The most likely first."""
    field, default = variable.setting.field, variable.default
    value = value_of(trial, field)

    def does_as_well(other: int) -> bool:
        return inquiry.misses(varied(trial, field, other)) <= inquiry.misses(trial)

    def is_near(other: int) -> bool:
        return abs(other - value) <= inquiry.slack(field) * value

    steps = ROUND_STEPS if variable.setting.is_size else ()
    coarse = [each for step in steps if step >= _COARSE for each in _around(value, step, default)]
    fine = [each for step in steps if step < _COARSE for each in _around(value, step, default)]
    yield from filter(does_as_well, [default])
    if abs(default - value) <= inquiry.slack(field) / 2 * value:
        yield default
    if inquiry.misses(inquiry.closest):  # the sizes are off, so the closest value is too
        yield from filter(is_near, [default, *coarse])
    yield from filter(does_as_well, coarse)
    yield from filter(is_near, [default])
    yield from filter(does_as_well, fine)
    yield value


def _around(value: int, step: int, default: int) -> list[int]:
    multiples = {value // step * step, ceil(value / step) * step} - {0}
    return sorted(multiples, key=lambda each: abs(each - default))
