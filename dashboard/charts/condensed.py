"""The history with no summarizing against what was sent, and what each step removed."""

from dashboard.charts import common
from dashboard.charts.common import MUTED, PALETTE, TEXT, Figure
from summarizer import units
from summarizer.analysis.chain_result import ChainResult
from summarizer.engine.summaries import Step


def condensed_chart(result: ChainResult, zoom: range) -> Figure:
    calls = common.calls_to_draw(result, zoom)
    whole = [call.size for call in result.chain.history.requests]
    removed = result.removed
    steps = {
        "type": "bar",
        "orientation": "h",
        "name": "Removed",
        "x": [*removed.values()],
        "y": [step.value.capitalize() for step in removed],
        "text": [units.size(size) if size >= 0 else "" for size in removed.values()],
        "textposition": "outside",
        "outsidetextfont": {"color": TEXT},
        "cliponaxis": False,
        "marker": {"color": PALETTE[0]},
        "xaxis": "x2",
        "yaxis": "y2",
        "hoverinfo": "skip",
        "showlegend": False,
    }
    data = [
        common.line("Sent", calls, result.replay.sizes, PALETTE[0]),
        common.line("With no summarizing", calls, whole, MUTED, dash="dot")
        | {"fill": "tonexty", "fillcolor": "var(--wash)"},
        steps,
    ]
    return common.figure(
        data,
        result.chain.id,
        hovermode="x unified",
        xaxis=common.call_axis(len(result.calls)),
        yaxis=common.amount_axis("Bytes", domain=[0.53, 1]),
        xaxis2=common.amount_axis("Net bytes removed, by step", domain=[0.3, 0.86], anchor="y2"),
        yaxis2=common.axis(
            domain=[0, 0.37], anchor="x2", autorange="reversed", automargin=False, dtick=1
        ),
        meta={"calls": True},
        annotations=[_added(step, size) for step, size in removed.items() if size < 0],
    )


def _added(step: Step, size: int) -> Figure:
    """Right of zero. At the end of its bar, it would run into the step's name."""
    return {
        "text": f"added {units.size(-size)}",
        "xref": "x2",
        "yref": "y2",
        "x": 0,
        "y": step.value.capitalize(),
        "xanchor": "left",
        "showarrow": False,
        "font": {"color": TEXT},
    }
