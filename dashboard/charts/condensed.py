"""The history with no summarizing against what was sent, and what each step removed."""

from collections.abc import Sequence

from dashboard.charts import common
from dashboard.charts.common import MUTED, PALETTE, TEXT, Figure
from summarizer import units
from summarizer.analysis.chain_result import ChainResult
from summarizer.engine.summaries import Step

# Shares of the chart's height.
_STEP_ROW, _CALL_AXIS = 0.075, 0.19

STEP_NAMES = {step: step.value for step in Step} | {
    Step.MERGE: "merging old sections",
    Step.RESTORE: "the fixed restore",
    Step.COMPACTION: "PentAGI's guard",
}


def condensed_chart(result: ChainResult, calls: list[int], base: Sequence[Figure] = ()) -> Figure:
    whole = [call.size for call in result.chain.history.requests]
    removed = {STEP_NAMES[step]: size for step, size in result.removed.items() if size}
    rows = _STEP_ROW * len(removed)
    figure = common.by_call(
        [
            common.line("Sent", calls, result.replay.sizes, PALETTE[0]),
            common.line("With no summarizing", calls, whole, MUTED, dash="dot")
            | {"fill": "tonexty", "fillcolor": "var(--wash)"},
            *base,
        ],
        result,
        common.amount_axis("Bytes", domain=[rows + _CALL_AXIS if removed else 0, 1]),
    )
    if not removed:
        figure["data"][0]["name"] = "Sent: nothing was removed from this chain"
        return figure
    figure["data"].append(_bars(removed))
    still: Figure = {"fixedrange": True, "showgrid": False}
    figure["layout"] |= {
        "xaxis2": common.amount_axis(
            "Removed by each step", domain=[0.3, 0.84], anchor="y2", showticklabels=False, **still
        ),
        "yaxis2": common.axis(
            domain=[0, rows], anchor="x2", autorange="reversed", automargin=False, dtick=1, **still
        ),
        "annotations": [_added(name, size) for name, size in removed.items() if size < 0],
    }
    return figure


def _bars(removed: dict[str, int]) -> Figure:
    return {
        "type": "bar",
        "orientation": "h",
        "name": "Removed",
        "x": [*removed.values()],
        "y": [*removed],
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


def _added(name: str, size: int) -> Figure:
    """Label a step that added bytes. The label stands right of zero, clear of the step's name."""
    return {
        "text": f"added {units.size(-size)}",
        "xref": "x2",
        "yref": "y2",
        "x": 0,
        "y": name,
        "xanchor": "left",
        "showarrow": False,
        "font": {"color": TEXT},
    }
