"""What all charts share. Colours are CSS variables, which charts.js fills in for the theme."""

import html
from collections.abc import Sequence
from itertools import groupby
from statistics import median_low
from typing import Any

from summarizer import units
from summarizer.analysis.chain_result import ChainResult

Figure = dict[str, Any]

PALETTE = [f"var(--series-{number})" for number in range(1, 9)]
TEXT, MUTED, GRID, PAPER = "var(--text)", "var(--muted)", "var(--line)", "var(--surface)"
GOOD, BAD, NEUTRAL = "var(--good)", "var(--bad)", "var(--neutral)"
BUCKETS = 100  # each keeps about three points, and the narrowest plot has 300 pixels


def label(text: str, longest: int = 60) -> str:
    """Shorten and escape a text for a chart, since Plotly reads tags in labels."""
    shortened = text if len(text) <= longest else f"{text[: longest - 1]}…"
    return html.escape(units.one_line(shortened), quote=False)


def axis(title: str = "", **more: Any) -> Figure:
    return {
        "title": {"text": title, "font": {"size": 11}, "standoff": 6},
        "gridcolor": GRID,
        "zerolinecolor": MUTED,
        "automargin": True,
    } | more


def amount_axis(title: str, **more: Any) -> Figure:
    # With only zeros to draw, the ticks would be thousandths of a byte.
    span = {"rangemode": "tozero", "autorangeoptions": {"include": 10}}
    return axis(title, tickformat="~s", hoverformat=",", **span, **more)


def figure(data: list[Figure], view: object, **layout: Any) -> Figure:
    """Make a figure in the common style. The operator's zoom lasts while `view` stays the same."""
    base = {
        "uirevision": str(view),
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "font": {"family": "system-ui, sans-serif", "size": 11, "color": MUTED},
        "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "hovermode": "x",
        "hoverlabel": {"bgcolor": PAPER, "bordercolor": MUTED, "font": {"color": TEXT}},
        "modebar": {"bgcolor": PAPER, "color": MUTED, "activecolor": TEXT, "orientation": "v"},
    }
    return {"data": data, "layout": base | layout}


def line(
    name: str, calls: Sequence[int], series: Sequence[float], color: str, **style: Any
) -> Figure:
    """Draw a line through the values that `series` has at these calls."""
    x, y = [call + 1 for call in calls], [series[call] for call in calls]
    mode = "lines" if len(calls) > 1 else "markers"
    return points(name, x, y, mode=mode, line={"color": color, "width": 1.8} | style)


def thinned(
    series: Sequence[Sequence[float]], marked: Sequence[int] = (), zoom: range = range(0)
) -> list[int]:
    """Pick the calls to draw: the ends, and each bucket's highest, lowest and worst marked."""
    count = len(series[0])
    if count <= 3 * BUCKETS:
        return list(range(count))
    kept = {0, count - 1}
    for span in (range(count), range(max(0, zoom.start), min(count, zoom.stop))):
        width = 1 if len(span) <= 3 * BUCKETS else -(-len(span) // BUCKETS)
        for start in span[::width]:
            bucket = range(start, min(start + width, count))
            kept.add(min(bucket, key=series[0].__getitem__))
            kept.update(max(bucket, key=values.__getitem__) for values in series)
        within = (call for call in marked if call in span)
        for _, calls in groupby(within, lambda call, w=width, s=span.start: (call - s) // w):  # type: ignore[misc]
            kept.add(max(calls, key=series[0].__getitem__))
    return sorted(kept)


def calls_to_draw(result: ChainResult, zoom: range = range(0)) -> list[int]:
    return thinned([result.replay.sizes, result.calls.tokens], result.calls.misfits, zoom)


def base_line(base: ChainResult, result: ChainResult, calls: Sequence[int]) -> list[Figure]:
    """Draw what the base sent as a faint line, unless the changes make no difference to it."""
    if base.replay.sizes == result.replay.sizes:
        return []
    faint = line("Before your changes", calls, base.replay.sizes, MUTED, width=1.2)
    return [faint | {"opacity": 0.6, "hoverinfo": "skip"}]


def room_line(result: ChainResult, calls: Sequence[int]) -> list[Figure]:
    """Draw the window's room in bytes.

    It bends with the kind of text, unless calls were thinned.
    """
    requests, estimator = result.calls, result.setup.serving.estimator
    if requests.serving.room is None or not calls:
        return []

    def room(call: int) -> int:
        ratio = (requests.sizes[call] + requests.tool_bytes) / max(1, requests.tokens[call])
        ratio = 1 / estimator.byte if estimator.source == "ratio" else ratio
        return max(0, int(requests.room_at(call) * ratio) - requests.tool_bytes)

    sizes = [*map(room, calls)]
    if len(calls) < len(requests):
        calls, sizes = [calls[0], calls[-1]], [median_low(sizes)] * 2
    least = units.size(min(sizes))
    name = f"Room: about {least}" if min(sizes) == max(sizes) else f"Room: {least} or more"
    trace = line(name, calls, requests.sizes, BAD, dash="dash", width=1.5)
    # Drawn, a window many times the chain would flatten the chart.
    if min(sizes) > 4 * max(result.replay.sizes):
        return [trace | {"name": f"{name}, far above", "x": [None], "y": [None]}]
    return [trace | {"y": sizes, "hoverinfo": "skip"}]


def by_call(data: list[Figure], result: ChainResult, yaxis: Figure, **layout: Any) -> Figure:
    """Make a figure over one chain's calls, in which a click selects the call."""
    usual = {"hovermode": "x unified", "meta": {"calls": True}}
    ticks = {"dtick": 1} if len(result.calls) < 8 else {}
    xaxis = axis("Model call", showgrid=False, zeroline=False, tickformat=",d", **ticks)
    return figure(data, result.chain.id, xaxis=xaxis, yaxis=yaxis, **usual | layout)


def points(name: str, x: Sequence[object], y: Sequence[object], **more: Any) -> Figure:
    return {"type": "scatter", "mode": "markers", "name": name, "x": x, "y": y} | more
