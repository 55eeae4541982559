"""Picks, among the values that explain a run, those that a person would have chosen."""

from collections.abc import Iterator
from math import ceil

from summarizer.inference.settings_used.recorded_summaries import Guess
from summarizer.inference.settings_used.search import ROUND_STEPS, SettingsSearch, value_of, varied
from summarizer.pentagi.settings import Variable, variables_of

_COARSE = 1000


def likeliest(search: SettingsSearch) -> Guess:
    """Replace each value by the one that a person most likely typed.

    That is PentAGI's default or a round number, if it explains the run as well or lies very near.
    """
    guess = search.closest
    for variable in variables_of(search.role):
        guess = varied(guess, variable.setting.field, next(_values(search, guess, variable)))
    return guess


def _values(search: SettingsSearch, guess: Guess, variable: Variable) -> Iterator[int]:
    """Yield the values that the variable may have had, the most likely first."""
    field, default = variable.setting.field, variable.default
    value = value_of(guess, field)

    def does_as_well(other: int) -> bool:
        return search.misses(varied(guess, field, other)) <= search.misses(guess)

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
    # A rebuilt history is a little off in size, so a very near default beats an exact fit.
    if abs(default - value) <= search.slack(field) / 2 * value:
        yield default
    if search.misses(search.closest):  # the sizes are off, so the closest value is too
        yield from filter(is_near, [default, *coarse])
    # Then round numbers, the roundest first. A default that is only near beats an odd one.
    yield from filter(does_as_well, coarse)
    yield from filter(is_near, [default])
    yield from filter(does_as_well, fine)
    yield value


def _around(value: int, step: int, default: int) -> list[int]:
    multiples = {value // step * step, ceil(value / step) * step} - {0}
    return sorted(multiples, key=lambda multiple: abs(multiple - default))
