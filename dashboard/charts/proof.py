"""Each agent's input tokens as they were billed, beside the replay's."""

from collections.abc import Sequence

from dashboard.charts import common
from dashboard.charts.common import NEUTRAL, PALETTE, Figure
from summarizer.analysis.verification import Tally

_ROW_PIXELS = 30


def proof_chart(tallies: Sequence[Tally]) -> Figure:
    labels = [common.label(each.label, 24) for each in tallies]
    data = [
        _bars("Billed", labels, [each.billed for each in tallies], NEUTRAL),
        _bars("Replayed (estimate)", labels, [each.replayed for each in tallies], PALETTE[0]),
    ]
    return common.figure(
        data,
        len(tallies),
        hovermode="y unified",
        barmode="group",
        height=max(200, 80 + _ROW_PIXELS * len(tallies)),
        xaxis=common.amount_axis("Input tokens"),
        yaxis=common.axis(type="category", autorange="reversed", showgrid=False, ticksuffix=" "),
    )


def _bars(name: str, labels: list[str], tokens: list[int], color: str) -> Figure:
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "x": tokens,
        "y": labels,
        "marker": {"color": color},
    }
