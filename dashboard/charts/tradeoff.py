"""History against cost, for the presets that a search found. Each point links to the workbench."""

from collections.abc import Callable

from dashboard.charts import common
from dashboard.charts.common import MUTED, PALETTE, TEXT, Figure
from summarizer import units
from summarizer.advice.recommendation import Outcome, Recommendation

_SYMBOLS = ("star", "triangle-up-open", "square-open")


def tradeoff_chart(found: Recommendation, link: Callable[[Outcome], str]) -> Figure:
    priced = bool(found.current.cost.dollars)

    def points(name: str, outcomes: list[Outcome], **marker: object) -> Figure:
        return common.points(
            name,
            [each.cost.dollars if priced else each.cost.tokens for each in outcomes],
            [each.verbatim for each in outcomes],
            customdata=[*map(link, outcomes)],
            text=[*map(_tooltip, outcomes)],
            hoverinfo="text",
            marker=marker,
        )

    data = [
        points("Others that fit as well on these chains", found.others, color=MUTED, size=7),
        points("Current", [found.current], color=TEXT, size=13, symbol="circle-open"),
        *(
            points(
                pick.name,
                [pick],
                color=color,
                size=15,
                symbol=symbol,
                line={"width": 2, "color": color},
            )
            for pick, color, symbol in zip(found.picks, PALETTE, _SYMBOLS, strict=False)
        ),
    ]
    cost_axis = common.axis("Cost (estimate)", tickprefix="$")
    return common.figure(
        data,
        "tradeoff",
        hovermode="closest",
        xaxis=cost_axis if priced else common.axis("Cost in tokens (estimate)", tickformat="~s"),
        yaxis=common.amount_axis("Bytes kept word for word"),
        meta={"links": True},
    )


def _tooltip(outcome: Outcome) -> str:
    return (
        f"<b>{outcome.name or 'Candidate'}</b><br>"
        f"Kept word for word: {units.size(outcome.verbatim)}<br>"
        f"Cost: about {outcome.cost}<br>Summarizer calls: {outcome.summaries:,}<br>"
        f"Calls that do not fit: {outcome.misfits:,}<br>Click to open it in the workbench"
    )
