from django import template

from summarizer import units
from summarizer.analysis.measures import FlowResult

_TIGHT_SHARE = 0.1

register = template.Library()
register.filter("size", units.size)
register.filter("counted", units.counted)
register.filter("percent", units.percent)


@register.filter
def number(value: float | None) -> str:
    return "–" if value is None else f"{value:,}".replace("-", "−")


@register.filter
def fit(result: FlowResult) -> str:
    if result.misfits or result.least_headroom is None:
        return "over" if result.misfits else "unknown"
    return "tight" if result.least_headroom < _TIGHT_SHARE * result.peak_tokens else "roomy"


@register.filter
def printable(text: str) -> str:
    """HTML has no way to hold a NUL or a lone surrogate."""
    return units.encodable(text).replace("\0", "␀")
