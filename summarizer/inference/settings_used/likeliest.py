"""Picks, among the values that explain a run, those that a person would have chosen."""

from collections.abc import Iterator
from math import ceil

from summarizer.inference.settings_used.recorded_summaries import Trial
from summarizer.inference.settings_used.search import ROUND_STEPS, SettingsSearch, value_of, varied
from summarizer.pentagi.settings import Variable, variables_of

_COARSE = 1000


def likeliest(search: SettingsSearch) -> Trial:
    """Replace each value by PentAGI's default if that does as well, or else by a round number."""
    trial = search.closest
    for variable in variables_of(search.role):
        trial = varied(trial, variable.setting.field, next(_values(search, trial, variable)))
    return trial


def _values(search: SettingsSearch, trial: Trial, variable: Variable) -> Iterator[int]:
    """Yield the values that the variable may have had, the most likely first."""
    field, default = variable.setting.field, variable.default
    value = value_of(trial, field)

    def does_as_well(other: int) -> bool:
        return search.misses(varied(trial, field, other)) <= search.misses(trial)

    def is_near(other: int) -> bool:
        return abs(other - value) <= search.slack(field) * value

    steps = ROUND_STEPS if variable.setting.is_size else ()
    coarse = [
        rounded for step in steps if step >= _COARSE for rounded in _around(value, step, default)
    ]
    fine = [
        rounded for step in steps if step < _COARSE for rounded in _around(value, step, default)
    ]
    yield from filter(does_as_well, [default])
    if abs(default - value) <= search.slack(field) / 2 * value:
        yield default
    if search.misses(search.closest):  # the sizes are off, so the closest value is too
        yield from filter(is_near, [default, *coarse])
    yield from filter(does_as_well, coarse)
    yield from filter(is_near, [default])
    yield from filter(does_as_well, fine)
    yield value


def _around(value: int, step: int, default: int) -> list[int]:
    multiples = {value // step * step, ceil(value / step) * step} - {0}
    return sorted(multiples, key=lambda multiple: abs(multiple - default))
