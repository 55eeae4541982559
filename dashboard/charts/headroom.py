"""Each model's least headroom over the whole flow, and where PentAGI's estimate puts it."""

from collections.abc import Mapping

from dashboard.charts import common
from dashboard.charts.common import BAD, GOOD, MUTED, PAPER, TEXT, Figure
from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.totals import Totals

_ROW_PIXELS = 46
_OUTLINE = {"color": TEXT, "width": 1.5}


def headroom_chart(named: Mapping[str, Totals], base: Analysis | None = None) -> Figure:
    """Draw a bar for each model. `base` adds a faint mark where the same model had its headroom."""
    names, rows = [*named], [*named.values()]
    data = [
        _bars("Fits", GOOD, "", {at: row for at, row in enumerate(rows) if not row.misfits}),
        _bars("Does not fit", BAD, "x", {at: row for at, row in enumerate(rows) if row.misfits}),
    ]
    rough = {at: row.least_estimated_headroom for at, row in enumerate(rows)}
    diamond = {"symbol": "diamond", "size": 9, "color": PAPER, "line": _OUTLINE}
    data += _marks("By the guard's rough count", rough, diamond)
    before = base.by_model if base else {}
    earlier = {at: before[name].least_headroom for at, name in enumerate(names) if name in before}
    tick = {"symbol": "line-ns", "size": 16, "line": {"color": MUTED, "width": 2}}
    data += _marks("Before your changes", earlier, tick)
    return common.figure(
        data,
        len(rows),
        hovermode="closest",
        barmode="overlay",
        height=max(200, 80 + _ROW_PIXELS * len(rows)),
        xaxis=common.amount_axis("Least headroom, tokens (estimate)"),
        yaxis=common.axis(
            showticklabels=False, showgrid=False, zeroline=False, range=[len(rows) - 0.7, -0.85]
        ),
        annotations=[_caption(at, names[at], row) for at, row in enumerate(rows)],
    )


def _marks(name: str, by_row: dict[int, int | None], marker: Figure) -> list[Figure]:
    known = {row: tokens for row, tokens in by_row.items() if tokens is not None}
    hover = f"{name}: %{{x:,}} tokens<extra></extra>"
    marks = common.points(name, [*known.values()], [*known], marker=marker, hovertemplate=hover)
    return [marks] if known else []


def _bars(name: str, color: str, hatch: str, rows: dict[int, Totals]) -> Figure:
    pattern = {"shape": hatch, "size": 5, "fgcolor": PAPER, "bgcolor": color, "solidity": 0.2}
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "x": [row.least_headroom for row in rows.values()],
        "y": [*rows],
        "width": 0.28,
        "marker": {"color": color, "pattern": pattern},
        "hovertemplate": "Headroom: about %{x:,} tokens<extra></extra>",
    }


def _caption(at: int, name: str, row: Totals) -> Figure:
    """Name a model above its bar. A tick label of this length would leave no room on a phone."""
    text = f"<b>{common.label(name, 48)}</b>  {row.least_headroom:+,}"
    if row.misfits:
        text += f" · {units.counted(row.misfits, 'request')} over"
    elif row.close_calls:
        text += " · too close to tell"
    return {
        "text": text.replace("  -", "  −"),
        "xref": "paper",
        "x": 0,
        "xanchor": "left",
        "y": at - 0.17,
        "yanchor": "bottom",
        "showarrow": False,
        "bgcolor": PAPER,
        "font": {"color": TEXT},
    }
