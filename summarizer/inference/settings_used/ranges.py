"""Finds how far each setting may be from the closest guess, and still explain the run."""

from collections.abc import Callable, Sequence
from itertools import islice
from math import ceil
from typing import NamedTuple

from summarizer.inference.settings_used.recorded_summaries import Guess
from summarizer.inference.settings_used.search import SettingsSearch, value_of, varied
from summarizer.pentagi.settings import Variable, variables_of

_COUNTS = ("keep_qa_sections", "max_qa_sections")
_MERGE_LIMITS = ("max_qa_sections", "max_qa_bytes")
_SURVEYED = 60  # values of one size, since those that explain a short run need not adjoin


class Range(NamedTuple):
    """The values that a setting may have had. None is no bound. A switch has both or neither."""

    least: int | None = None
    most: int | None = None
    is_touched: bool = False  # it took effect, or may have

    def holds(self, value: int) -> bool:
        return (self.least or 0) <= value and (self.most is None or value <= self.most)

    def told(self, variable: Variable) -> str:
        least, most = self.least, self.most
        if least is None and most is None:
            return "cannot be told" if self.is_touched else "any"
        if least == most and least is not None:
            return shown(variable, least)
        if least is None or most is None:
            return f"at most {most:,}" if least is None else f"at least {least:,}"
        return f"{least:,} to {most:,}"


def shown(variable: Variable, value: int) -> str:
    return variable.spell(value) if variable.setting.is_switch else f"{value:,}"


def ranges_of(search: SettingsSearch) -> dict[Variable, Range]:
    variables = variables_of(search.role)
    if not search.records or not search.is_explained:
        return dict.fromkeys(variables, Range())
    merges = _ways_to_merge(search)
    ranges = {}
    for variable in variables:
        field = variable.setting.field
        if variable.setting.is_switch:
            is_free = any(search.allows(varied(t, field, not value_of(t, field))) for t in merges)
            value = value_of(search.closest, field)
            ranges[variable] = Range() if is_free else Range(value, value, is_touched=True)
        elif field in _COUNTS:
            ranges[variable] = _bounded(search, field, [value_of(guess, field) for guess in merges])
        else:
            starts = _outermost(merges) if field == "max_qa_bytes" else [search.closest]
            values = [value for start in starts for value in _sizes(search, start, field)]
            ranges[variable] = _bounded(search, field, values)
    pair = [variable for variable in variables if variable.setting.field in _MERGE_LIMITS]
    unlimited = search.closest
    for field in _MERGE_LIMITS:
        unlimited = varied(unlimited, field, search.limits_of(field)[1])
    # One of the two caused a merge, and the run does not tell which.
    if not search.allows(unlimited) and not any(ranges[variable].is_touched for variable in pair):
        ranges |= {variable: ranges[variable]._replace(is_touched=True) for variable in pair}
    return ranges


def overlap(ranges: Sequence[Range]) -> Range | None:
    """Return the values that are in all the ranges, or None if there are none."""
    least = max((one.least for one in ranges if one.least is not None), default=None)
    most = min((one.most for one in ranges if one.most is not None), default=None)
    if least is not None and most is not None and least > most:
        return None
    return Range(least, most, any(one.is_touched for one in ranges))


def _bounded(search: SettingsSearch, field: str, allowed: Sequence[int]) -> Range:
    lowest, highest = search.limits_of(field)
    least, most = min(allowed), max(allowed)
    slack = search.slack(field)
    return Range(
        None if least <= lowest < most or least < lowest else int(least * (1 - slack)),
        None if most >= highest else ceil(most * (1 + slack)),
        is_touched=most < highest,
    )


def _sizes(search: SettingsSearch, start: Guess, field: str) -> tuple[int, int]:
    """Find the least and the most that a size may be, with the other settings as they are."""
    surveyed = islice(search.survey(start, field), _SURVEYED)
    values = [value_of(guess, field) for guess in (start, *surveyed) if search.allows(guess)]
    lowest, highest = search.limits_of(field)

    def is_allowed(value: int) -> bool:
        return search.allows(varied(start, field, value))

    return _edge(min(values), lowest, is_allowed), _edge(max(values), highest, is_allowed)


def _ways_to_merge(search: SettingsSearch) -> list[Guess]:
    """Find allowed guesses with the lowest and the highest counts of sections.

    One limit can stand in for another, so each count is tried with other values of MAX_QA_BYTES.
    """
    found = [search.closest]

    def reach(field: str, limit: int) -> None:
        def is_allowed(count: int) -> bool:
            starts = [varied(corner, field, count) for corner in _outermost(found)]
            mended = (search.improved(start, "max_qa_bytes") for start in starts)
            guess = next(filter(search.allows, starts), None)
            if guess := guess or next(filter(search.allows, mended), None):
                found.append(guess)
            return guess is not None

        reached = [value_of(guess, field) for guess in found]
        _edge(min(reached) if limit == 1 else max(reached), limit, is_allowed)

    for field in (*_COUNTS, _COUNTS[0]):
        for limit in search.limits_of(field):
            reach(field, limit)
    return found


def _outermost(guesses: Sequence[Guess]) -> list[Guess]:
    """Return the guesses at the corners of the two counts."""
    counts = {guess: [value_of(guess, field) for field in _COUNTS] for guess in guesses}
    corners = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    ends = [max(guesses, key=lambda t: (a * counts[t][0], b * counts[t][1])) for a, b in corners]
    ends += [max(guesses, key=lambda t: (b * counts[t][1], a * counts[t][0])) for a, b in corners]
    return list(dict.fromkeys(ends))


def _edge(inside: int, limit: int, is_allowed: Callable[[int], bool]) -> int:
    """Bisect for the last allowed value on the way from `inside` to `limit`."""
    if is_allowed(limit):
        return limit
    while abs(limit - inside) > 1:
        middle = (inside + limit) // 2
        inside, limit = (middle, limit) if is_allowed(middle) else (inside, middle)
    return inside
