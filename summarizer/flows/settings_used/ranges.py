"""How far each setting may be from the closest trial, and still explain the run."""

from collections.abc import Callable, Sequence
from itertools import islice
from math import ceil
from typing import NamedTuple

from summarizer.flows.settings_used.inquiry import Inquiry, value_of, varied
from summarizer.flows.settings_used.recorded_summaries import Trial
from summarizer.pentagi.settings import Variable, variables_of

_COUNTS = ("keep_qa_sections", "max_qa_sections")
_MERGE_LIMITS = ("max_qa_sections", "max_qa_bytes")
_SURVEYED = 60  # values of one size, since those that explain a short run need not adjoin


class Range(NamedTuple):
    """None is no bound. A switch has both bounds or neither."""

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


def ranges_of(inquiry: Inquiry) -> dict[Variable, Range]:
    variables = variables_of(inquiry.role)
    if not inquiry.records or not inquiry.is_explained:
        return dict.fromkeys(variables, Range())
    merges = _ways_to_merge(inquiry)
    ranges = {}
    for variable in variables:
        field = variable.setting.field
        if variable.setting.is_switch:
            is_free = any(inquiry.allows(varied(t, field, not value_of(t, field))) for t in merges)
            value = value_of(inquiry.closest, field)
            ranges[variable] = Range() if is_free else Range(value, value, is_touched=True)
        elif field in _COUNTS:
            ranges[variable] = _bounded(inquiry, field, [value_of(each, field) for each in merges])
        else:
            starts = _outermost(merges) if field == "max_qa_bytes" else [inquiry.closest]
            values = [value for start in starts for value in _sizes(inquiry, start, field)]
            ranges[variable] = _bounded(inquiry, field, values)
    pair = [each for each in variables if each.setting.field in _MERGE_LIMITS]
    unlimited = inquiry.closest
    for field in _MERGE_LIMITS:
        unlimited = varied(unlimited, field, inquiry.limits_of(field)[1])
    # One of the two caused a merge, and the run does not tell which.
    if not inquiry.allows(unlimited) and not any(ranges[each].is_touched for each in pair):
        ranges |= {each: ranges[each]._replace(is_touched=True) for each in pair}
    return ranges


def overlap(ranges: Sequence[Range]) -> Range | None:
    """None when no value is in them all."""
    least = max((each.least for each in ranges if each.least is not None), default=None)
    most = min((each.most for each in ranges if each.most is not None), default=None)
    if least is not None and most is not None and least > most:
        return None
    return Range(least, most, any(each.is_touched for each in ranges))


def _bounded(inquiry: Inquiry, field: str, allowed: Sequence[int]) -> Range:
    lowest, highest = inquiry.limits_of(field)
    least, most = min(allowed), max(allowed)
    slack = inquiry.slack(field)
    return Range(
        None if least <= lowest < most or least < lowest else int(least * (1 - slack)),
        None if most >= highest else ceil(most * (1 + slack)),
        is_touched=most < highest,
    )


def _sizes(inquiry: Inquiry, start: Trial, field: str) -> tuple[int, int]:
    """The least and the most that is allowed, with the other settings as they are."""
    surveyed = islice(inquiry.survey(start, field), _SURVEYED)
    values = [value_of(each, field) for each in (start, *surveyed) if inquiry.allows(each)]
    lowest, highest = inquiry.limits_of(field)

    def is_allowed(value: int) -> bool:
        return inquiry.allows(varied(start, field, value))

    return _edge(min(values), lowest, is_allowed), _edge(max(values), highest, is_allowed)


def _ways_to_merge(inquiry: Inquiry) -> list[Trial]:
    """Allowed trials that reach as far as each count does: one limit can stand in for another."""
    found = [inquiry.closest]

    def reach(field: str, limit: int) -> None:
        def is_allowed(count: int) -> bool:
            starts = [varied(each, field, count) for each in _outermost(found)]
            mended = (inquiry.improved(each, "max_qa_bytes") for each in starts)
            trial = next(filter(inquiry.allows, starts), None)
            if trial := trial or next(filter(inquiry.allows, mended), None):
                found.append(trial)
            return trial is not None

        reached = [value_of(each, field) for each in found]
        _edge(min(reached) if limit == 1 else max(reached), limit, is_allowed)

    for field in (*_COUNTS, _COUNTS[0]):
        for limit in inquiry.limits_of(field):
            reach(field, limit)
    return found


def _outermost(trials: Sequence[Trial]) -> list[Trial]:
    counts = {trial: [value_of(trial, field) for field in _COUNTS] for trial in trials}
    corners = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    ends = [max(trials, key=lambda t: (a * counts[t][0], b * counts[t][1])) for a, b in corners]
    ends += [max(trials, key=lambda t: (b * counts[t][1], a * counts[t][0])) for a, b in corners]
    return list(dict.fromkeys(ends))


def _edge(inside: int, limit: int, is_allowed: Callable[[int], bool]) -> int:
    """The last allowed value on the way from `inside` to `limit`."""
    if is_allowed(limit):
        return limit
    while abs(limit - inside) > 1:
        middle = (inside + limit) // 2
        inside, limit = (middle, limit) if is_allowed(middle) else (inside, middle)
    return inside
