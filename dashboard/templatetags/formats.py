"""Template filters that spell numbers, sizes and text."""

from collections.abc import Sequence

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe

from summarizer import limits, units
from summarizer.analysis.measures import Measure
from summarizer.analysis.totals import Totals
from summarizer.deployment.differences import Difference
from summarizer.deployment.query import label_of

_TIGHT_SHARE = 0.1

register = template.Library()
register.filter("size", units.size)
register.filter("counted", units.counted)
register.filter("percent", units.percent)
register.filter("number", units.number)
register.filter("listed", units.listed)
register.filter("shown", Measure.shown)
register.filter("field_label", label_of)


@register.filter
def labels(rows: Sequence[Difference]) -> str:
    return units.listed([*dict.fromkeys(row.label for row in rows)])


@register.filter
def fit(totals: Totals) -> str:
    if totals.misfits or totals.least_headroom is None:
        return "over" if totals.misfits else "unknown"
    is_tight = totals.close_calls or totals.least_headroom < _TIGHT_SHARE * totals.peak_tokens
    return "tight" if is_tight else "roomy"


@register.filter
def printable(text: str) -> str:
    """Replace NULs and lone surrogates, which HTML cannot hold."""
    return units.encodable(text).replace("\0", "␀")


@register.filter
def breakable(name: str) -> str:
    """Let a variable's name wrap after its underscores."""
    return format_html_join(mark_safe("_<wbr>"), "{}", zip(name.split("_")))


@register.simple_tag
def limit(name: str) -> str:
    """Give a file's field its limit, so that the page refuses a large file before sending it."""
    its = getattr(limits, name)
    return format_html('data-most="{}" data-limit="{}"', its.most, its.amount)
