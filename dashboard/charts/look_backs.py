"""Look-backs kept against history kept, as one role's recent section grows."""

from dashboard.charts import common
from dashboard.charts.common import PALETTE, TEXT, Figure
from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.findings.history import SIZES, with_recent_section
from summarizer.analysis.totals import Totals
from summarizer.pentagi.settings import Role


def look_backs_chart(analysis: Analysis, role: Role) -> Figure:
    def sized(size: int) -> Totals:
        chains = analysis.chains
        return Totals(
            [], [with_recent_section(c, size) if c.chain.role == role else c for c in chains]
        )

    def points(name: str, totals: dict[str, Totals], **style: object) -> Figure:
        x, y = [t.verbatim for t in totals.values()], [t.look_backs.kept for t in totals.values()]
        text = [f"{label}: keeps {total.look_backs}" for label, total in totals.items()]
        return common.points(name, x, y, text=text, hoverinfo="text", **style)

    curve = {f"Recent section of {units.size(size)}": sized(size) for size in SIZES}
    marker = {"size": 13, "symbol": "circle-open", "color": TEXT, "line": {"width": 2}}
    return common.figure(
        [
            points("By recent section", curve, mode="lines+markers", line={"color": PALETTE[0]}),
            points("These settings", {"Now": analysis}, marker=marker),
        ],
        role,
        hovermode="closest",
        xaxis=common.amount_axis("Bytes kept word for word"),
        yaxis=common.axis("Look-backs kept", range=[0, analysis.look_backs.total * 1.06]),
    )
